//! What the program prints about itself.

use std::io;

use clap_complete::Shell;
use reducer_passes::passes::PASSES;

use super::console::print;
use crate::case::passes::CASE_PASSES;

pub fn list_passes() -> io::Result<()> {
    let on_case = CASE_PASSES.iter().map(|pass| (pass.name, pass.summary));
    let all = PASSES.iter().map(|pass| (pass.name, pass.summary)).chain(on_case);
    let width = all.clone().map(|(name, _)| name.len()).max().unwrap_or(0);
    let lines = all.map(|(name, summary)| format!("{name:width$}  {summary}\n"));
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
