#!/usr/bin/env python3
"""Writes the tables of features, extensions and capabilities from Vulkan's registry.

    tools/vulkan_tables.py vk.xml > src/case/needs/registry/tables.rs
"""
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, parse

PREFIX = "VkPhysicalDevice"
CORE_FEATURES = "VkPhysicalDeviceFeatures"
CORE_FEATURES_TYPE = "VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2"
VERSION = re.compile(r"VK_(?:[A-Z]+_)?VERSION_1_(\d+)")

# Any one of the lists, and all that is in it.
Alternatives = list[list[str]]


@dataclass
class Structure:
    name: str
    structure_type: int
    features: list[str]
    versions: list[int] = field(default_factory=list)
    extensions: list[str] = field(default_factory=list)


def is_for_vulkan(element: Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def minor_of(name: str) -> int | None:
    version = VERSION.fullmatch(name)
    return int(version[1]) if version else None


def author_of(structure: str) -> str:
    """Empty for a core structure."""
    return re.sub(r".*[a-z]\d*", "", structure)


def author_rank(author: str) -> int:
    return {"": 0, "KHR": 1, "EXT": 2}.get(author, 3)


class Registry:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.versions = [one for one in root.findall("feature") if is_for_vulkan(one)]
        self.extensions = [one for one in root.findall("extensions/extension") if is_for_vulkan(one, "supported")]
        self.aliases = {one.attrib["name"]: one.attrib["alias"] for one in root.iter()
                        if one.tag in ("type", "enum") and "alias" in one.attrib}
        self.values = self.read_values()
        self.structures = self.read_structures()
        self.renamed = self.rename_clashing_features()

    def resolve(self, name: str) -> str:
        return self.resolve(self.aliases[name]) if name in self.aliases else name

    def read_values(self) -> dict[str, int]:
        values = {}
        for owner in self.root.findall("enums") + self.versions + self.extensions:
            for enum in owner.iter("enum"):
                name = enum.attrib["name"]
                if "offset" in enum.attrib:
                    number = int(enum.get("extnumber") or owner.attrib["number"])
                    values[name] = 1_000_000_000 + (number - 1) * 1000 + int(enum.attrib["offset"])
                elif "bitpos" in enum.attrib:
                    values[name] = 1 << int(enum.attrib["bitpos"])
                elif enum.get("value", "").isdigit():
                    values[name] = int(enum.attrib["value"])
        return values

    def read_structures(self) -> list[Structure]:
        """Those that gather a whole version's features come first, since they are preferred."""
        found = {}
        for declaration in self.root.findall("types/type[@category='struct']"):
            name = declaration.attrib["name"]
            members = [one for one in declaration.findall("member") if is_for_vulkan(one)]
            if name == CORE_FEATURES:
                structure_type = CORE_FEATURES_TYPE
            elif f"{CORE_FEATURES}2" in declaration.get("structextends", "").split(","):
                structure_type, members = members[0].attrib["values"], members[2:]
            else:
                continue

            assert all(one.findtext("type") == "VkBool32" for one in members), name
            if value := self.values.get(self.resolve(structure_type)):
                found[name] = Structure(name, value, [one.findtext("name", "") for one in members])

        for owner in self.versions + self.extensions:
            owner_name = owner.attrib["name"]
            for required in owner.findall("require/type"):
                structure = found.get(self.resolve(required.attrib["name"]))
                if structure and (minor := minor_of(owner_name)) is not None:
                    structure.versions.append(minor)
                elif structure and owner_name not in structure.extensions:
                    structure.extensions.append(owner_name)

        for structure in found.values():
            structure.extensions.sort(key=lambda name: author_rank(name.split("_")[1]))
        usable = [one for one in found.values() if one.versions or one.extensions]
        return sorted(usable, key=lambda one: (not re.fullmatch(rf"{PREFIX}(Vulkan\d+)?Features", one.name), one.name))

    def rename_clashing_features(self) -> dict[tuple[str, str], str]:
        """Where unrelated features share a name, all but the most standard get their author as a suffix."""
        best: dict[str, int] = defaultdict(lambda: sys.maxsize)
        for structure in self.structures:
            for feature in structure.features:
                best[feature] = min(best[feature], author_rank(author_of(structure.name)))

        return {(structure.name, feature): feature + author_of(structure.name)
                for structure in self.structures for feature in structure.features
                if author_rank(author_of(structure.name)) > best[feature]}

    def feature_name(self, structure: str, feature: str) -> str:
        return self.renamed.get((self.resolve(structure), feature), feature)

    def promotion(self, extension: Element) -> int | None:
        """The version that includes an extension, or the extension that succeeded it."""
        target = extension.get("promotedto", "")
        successor = next((one for one in self.extensions if one.attrib["name"] == target), None)
        return minor_of(target) if successor is None else self.promotion(successor)

    def way(self, enable: Element) -> str:
        if name := enable.get("version") or enable.get("extension"):
            return version_or_extension(name)
        if feature := enable.get("feature"):
            return f'Feature("{self.feature_name(enable.attrib["struct"], feature)}")'
        if enable.get("value") == "VK_TRUE":
            return f'Property("{enable.attrib["member"]}")'

        assert enable.get("member") == "subgroupSupportedOperations", enable.attrib
        return f'SubgroupOperations({self.values[self.resolve(enable.attrib["value"])]:#x})'


def version_or_extension(name: str) -> str:
    minor = minor_of(name)
    return f'Extension("{name}")' if minor is None else f"Version({minor})"


def alternatives(tokens: list[str]) -> Alternatives:
    """Takes an expression off the list. `,` is or and `+` is and, both from left to right."""
    def operand() -> Alternatives:
        token = tokens.pop(0)
        return alternatives(tokens) if token == "(" else [[token]]

    result = operand()
    while tokens and (operator := tokens.pop(0)) != ")":
        right = operand()
        result = result + right if operator == "," else [one + other for one in result for other in right]
    return result


def dependencies(extension: Element) -> Alternatives:
    """Those with the fewest extensions first."""
    tokens = re.findall(r"[\w:]+|\S", extension.get("depends", ""))
    found = alternatives(tokens) if tokens else []
    return sorted(found, key=lambda names: sum(minor_of(name) is None for name in names))


def array(items: list[str]) -> str:
    return f"&[{', '.join(items)}]"


def strings(names: list[str]) -> str:
    return array([f'"{name}"' for name in names])


def option(value: int | None) -> str:
    return "None" if value is None else f"Some({value})"


def structure_row(registry: Registry, structure: Structure) -> str:
    features = [registry.feature_name(structure.name, one) for one in structure.features]
    return (f'structure("{structure.name}", {structure.structure_type}, {option(min(structure.versions, default=None))}, '
            f"{strings(structure.extensions)}, {strings(features)})")


def extension_row(registry: Registry, extension: Element) -> str:
    needed = array([array([version_or_extension(name) for name in names]) for names in dependencies(extension)])
    promoted = option(registry.promotion(extension))
    return f'{extension.attrib["type"]}("{extension.attrib["name"]}", {promoted}, {needed})'


def enabling_rows(registry: Registry, path: str) -> list[str]:
    def row(subject: Element) -> str:
        ways = dict.fromkeys(registry.way(enable) for enable in subject.findall("enable"))
        return f'("{subject.attrib["name"]}", {array(list(ways))})'

    return [row(subject) for subject in registry.root.findall(path)]


def print_table(name: str, row_type: str, rows: list[str]) -> None:
    print(f"\npub static {name}: &[{row_type}] = &[")
    for row in rows:
        print(f"    {row},")
    print("];")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    registry = Registry(parse(sys.argv[1]).getroot())
    defines = [one for one in registry.root.findall("types/type") if one.findtext("name") == "VK_HEADER_VERSION"]
    patch = list(next(filter(is_for_vulkan, defines)).itertext())[-1].strip()
    version = max(one.attrib["number"] for one in registry.versions)

    print(f"//! Generated by tools/vulkan_tables.py from the registry of Vulkan {version}.{patch}. Do not edit.")
    print("//!\n//! The registry is copyright The Khronos Group Inc., under Apache-2.0 OR MIT.\n")
    print("use super::rows::Way::{self, *};")
    print("use super::rows::{ExtensionRow, FeatureStructure, device, instance, structure};")

    extensions = sorted(registry.extensions, key=lambda one: one.attrib["name"])
    print_table("FEATURE_STRUCTURES", "FeatureStructure", [structure_row(registry, one) for one in registry.structures])
    print_table("EXTENSIONS", "ExtensionRow", [extension_row(registry, one) for one in extensions])
    print_table("SPIRV_EXTENSIONS", "(&str, &[Way])", enabling_rows(registry, "spirvextensions/spirvextension"))
    print_table("CAPABILITIES", "(&str, &[Way])", enabling_rows(registry, "spirvcapabilities/spirvcapability"))


if __name__ == "__main__":
    main()
