//! VkRunner scripts and VkScript, on real drivers.
