//! `spv-reduce run`: a case in the interpreter, and perhaps what a compiler makes of it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};

use super::case_args::CaseArgs;
use super::console::{self, indented};
use super::picture;
use super::run_args::{DataArgs, load_partner};
use super::wrong_code::{Reference, with_own_status};
use crate::case::complete::Staging;
use crate::case::{Author, Case};
use crate::error::AnyError;
use crate::formats::load_case;
use crate::oracle::compiler::Compiler;
use crate::oracle::harness::WRONG_CODE;
use crate::reference::{self, Limits, Unanswered};
use crate::validation::ValidationRequest;
use crate::vulkan::{self, DRIVER_ERROR, EXPECTATION_FAILED};

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("is_run").arg("files")))]
#[command(after_help = "\
Exit status:
  0 the run is defined; 1 an error; 2 wrong usage;
  4 with --through, the command failed or wrote an invalid module;
  5 an expectation fails or, with --through, the outputs differ;
  6 the run is undefined; 7 it cannot be told whether it is.")]
pub struct RunArgs {
    /// The modules of one pipeline, or an Amber or VkRunner script
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    case: CaseArgs,

    #[command(flatten)]
    data: DataArgs,

    /// Your own module for another stage [default: a generated one]
    #[arg(long, value_name = "FILE")]
    partner: Option<PathBuf>,

    /// Also interpret what CMD makes of each module {} and writes to {out}, and compare
    #[arg(long, value_name = "CMD")]
    through: Option<OsString>,

    /// Save what was drawn last as a PNG file
    #[arg(long, value_name = "FILE.png")]
    picture: Option<PathBuf>,
}

pub fn run(args: &RunArgs) -> Result<ExitCode, AnyError> {
    picture::check_path(args.picture.as_deref(), &args.files)?;
    let compiler = args.through.as_deref().map(Compiler::parse).transpose()?;

    let options = args.data.added_to(args.case.options());
    let input = load_case(&args.files, &options)?.into_input()?;
    input.warnings.iter().for_each(console::warning);
    args.data.check_fit(&input.case, args.partner.is_some())?;

    let staging = Staging { partner: load_partner(args.partner.as_deref())?, run: args.data.size };
    if let Some(fault) = vulkan::invalid_module(&staging.with_partner(&input.case)) {
        return Err(format!("the case is not run: {fault}").into());
    }

    let limits = Limits { checks_expectations: compiler.is_none(), ..Limits::default() };

    with_own_status(Reference::of(&input.case, &staging, limits).and_then(|reference| {
        match &compiler {
            Some(compiler) => compare_with_compiled(&reference, compiler, args),
            None => report(&reference, args),
        }
    }))
}

fn report(reference: &Reference, args: &RunArgs) -> Result<ExitCode, AnyError> {
    let Reference { case, names, run } = reference;
    let lines: String = reference::listing(case, run, names)
        .iter()
        .map(|line| console::printable(line) + "\n")
        .collect();
    console::print(lines.as_bytes())?;

    if let Some(path) = &args.picture {
        picture::save(&run.picture(case).ok_or("there is no picture: nothing was drawn")?, path)?;
    }
    for failed in &run.failed_expectations {
        console::error(failed);
    }

    match run.failed_expectations.is_empty() {
        true => reference.status_by_doubt(),
        false => Ok(EXPECTATION_FAILED.into()),
    }
}

fn compare_with_compiled(
    reference: &Reference,
    compiler: &Compiler,
    args: &RunArgs,
) -> Result<ExitCode, AnyError> {
    let mut compiled = reference.case.clone();
    for (&id, shader) in
        reference.case.shaders.iter().filter(|(_, shader)| shader.author == Author::User)
    {
        match compiler.compile(&shader.module)? {
            Ok(module) => compiled.replace_module(id, module.into()),
            Err(problem) => return Ok(tool_failed(&problem)),
        }
    }

    let limits = Limits {
        budget: reference.run.budget_for_compiled(),
        checks_expectations: false,
        ..Limits::default()
    };
    let after = reference::run(&compiled, limits);

    // The validator takes longer than all the rest, so it is asked only if it could matter.
    let seems_right = after.as_ref().is_ok_and(|after| !reference.has_wrong_values(&after.outputs));
    let is_sure = seems_right && after.as_ref().is_ok_and(|after| after.doubt.is_none());
    if !is_sure && let Some(objection) = new_objection(&reference.case, &compiled)? {
        return Ok(tool_failed(&format!(
            "the command's output is invalid:{}",
            indented(&objection)
        )));
    }

    let fault = match after {
        Ok(after) => match after.doubt.filter(|_| seems_right) {
            Some(doubt) => doubt,
            None => return reference.judge(&after.outputs, args.picture.as_deref()),
        },
        Err(fault) => fault,
    };

    let Unanswered { is_undefined, explanation } = Unanswered::new(&compiled, &fault);
    if !is_undefined || reference.run.doubt.is_some() {
        let explanation = format!("in the command's output, {explanation}");
        return Err(Unanswered { is_undefined: false, explanation }.into());
    }

    console::error(format!(
        "{WRONG_CODE}: the command's output has {}{}",
        fault.reason,
        indented(&explanation)
    ));
    Ok(EXPECTATION_FAILED.into())
}

fn tool_failed(problem: &str) -> ExitCode {
    console::error(problem);
    DRIVER_ERROR.into()
}

/// Against a module whose original has none.
fn new_objection(original: &Case, compiled: &Case) -> Result<Option<String>, AnyError> {
    let objection =
        |module| Ok::<_, AnyError>(ValidationRequest::default().choose(module)?.objection);

    for (before, after) in
        original.modules().zip(compiled.modules()).filter(|&(one, other)| !std::ptr::eq(one, other))
    {
        if let Some(found) = objection(after)?
            && objection(before)?.is_none()
        {
            return Ok(Some(found));
        }
    }

    Ok(None)
}
