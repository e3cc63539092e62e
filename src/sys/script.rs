//! A script that runs a command on a private copy of a file, as a test is run.

pub struct Script<'a> {
    /// Each is one line.
    pub comments: Vec<String>,
    /// The name of the file beside the script. An argument takes its place.
    pub file: &'a str,
    /// Variables and their values. A group is set only if none of its names is.
    pub defaults: Vec<Vec<(&'a str, Option<&'a str>)>>,
    pub directory: Option<&'a str>,
    /// Shell text, in which the variable `module` names the copy.
    pub command: String,
}
