//! What the program prints about itself.

use std::io;

use clap_complete::Shell;

use super::console::print;
use crate::search;

pub fn list_passes() -> io::Result<()> {
    let passes = search::pass_list();
    let width = passes.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let lines = passes.iter().map(|(name, sentence)| format!("{name:width$}  {sentence}\n"));
    print(lines.collect::<String>().as_bytes())
}

pub fn completions(shell: Shell, mut command: clap::Command) -> io::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "spv-reduce", &mut script);
    print(&script)
}

pub fn man_page(command: clap::Command) -> io::Result<()> {
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page)?;
    print(&page)
}
