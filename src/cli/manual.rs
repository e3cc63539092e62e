//! What the program prints about itself.

use std::io;

use clap_complete::Shell;
use reducer_passes::passes::PASSES;

use super::console::print;

pub fn list_passes() -> io::Result<()> {
    let width = PASSES.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    let lines = PASSES.iter().map(|pass| format!("{:width$}  {}\n", pass.name, pass.summary));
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
