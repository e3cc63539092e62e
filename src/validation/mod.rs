//! Finds the strictest rules that the input passes, and who will check them.

mod spirv_val;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reducer_passes::ir::Module;
use reducer_passes::policy::{BlockLayout, Rules};
use reducer_passes::verify;

pub use spirv_val::version_of_env;
use spirv_val::{OPENCL, SpirvVal, TargetEnv, VULKAN, fitting, is_unknown_env};

use crate::case::{Case, ShaderId};
use crate::error::AnyError;
use crate::search::{Validator, Validity, is_slow_to_validate};
use crate::sys::programs::is_executable;
use crate::tool::Tool;

/// What the user asked for.
#[derive(Clone, Debug, Default)]
pub struct ValidationRequest {
    pub off: bool,
    /// A program, or `builtin`. `None` takes `spirv-val` if it is on PATH.
    pub validator: Option<PathBuf>,
    pub target_env: Option<String>,
    /// The strictest layout to try.
    pub layout: Option<BlockLayout>,
    /// Other flags for `spirv-val`.
    pub relaxations: Vec<&'static str>,
}

#[derive(Debug)]
pub struct Validation {
    /// For the built-in verifier. `None` when validation is off.
    pub rules: Option<Rules>,
    pub spirv_val: Option<SpirvVal>,
    /// Why the input is invalid: from `spirv-val` if there is one, else from the built-in verifier.
    pub objection: Option<String>,
    /// The rules, in words.
    pub description: String,
    /// The requested environment, if `spirv-val` is too old to know it.
    pub unknown_env: Option<String>,
}

pub type Validations = BTreeMap<ShaderId, Validation>;

impl ValidationRequest {
    pub fn choose_all(&self, case: &Case) -> Result<Validations, AnyError> {
        case.shaders.iter().map(|(&id, shader)| Ok((id, self.choose(&shader.module)?))).collect()
    }

    /// Runs `spirv-val` once where the input passes the first rules that fit its version.
    pub fn choose(&self, module: &Module) -> Result<Validation, AnyError> {
        if self.off {
            return Ok(Validation::new(None, "none".into()));
        }
        let Some(tool) = self.tool()? else { return Ok(self.builtin(module)) };
        // Ruling out the stricter layouts takes several runs, each of seconds on such a module.
        let guess = is_slow_to_validate(module).then(|| Self {
            layout: Some(self.builtin_target(module).rules().layout),
            ..self.clone()
        });
        let mut runs = ValidatorRuns {
            request: guess.as_ref().unwrap_or(self),
            tool,
            bytes: module.to_bytes(),
            tried: Vec::new(),
        };
        match &self.target_env {
            Some(env) => runs.requested(env, module),
            None => runs.strictest(module),
        }
    }

    /// The flags that choose the rules, whoever checks them.
    pub fn flags(&self) -> Vec<String> {
        let mut flags: Vec<_> = self.relaxations.iter().map(|flag| flag.to_string()).collect();
        flags.extend(self.off.then(|| "--no-validate".into()));
        flags.extend(self.target_env.as_ref().map(|env| format!("--target-env {env}")));
        flags.extend(
            self.layout
                .and_then(|layout| TargetEnv::new(None, layout).layout_flag())
                .map(String::from),
        );
        flags
    }

    pub fn tool(&self) -> Result<Option<Tool>, AnyError> {
        match &self.validator {
            _ if self.off => Ok(None),
            None => Ok(Tool::find("spirv-val")),
            Some(path) if path == Path::new("builtin") => Ok(None),
            Some(path) if is_executable(path) => Ok(Some(Tool { path: std::path::absolute(path)? })),
            Some(path) => Tool::find(&path.to_string_lossy()).map(Some).ok_or_else(|| {
                let path = path.display();
                format!("the validator {path} is missing or not executable; give the path of spirv-val, or 'builtin'").into()
            }),
        }
    }

    fn builtin(&self, module: &Module) -> Validation {
        let target = self.builtin_target(module);
        let objection = verify::first_fault(module, target.rules());
        Validation { objection, ..Validation::new(Some(target.rules()), target.to_string()) }
    }

    fn builtin_target(&self, module: &Module) -> TargetEnv {
        let found = verify::strictest_rules(module);
        let oldest = fitting(VULKAN, module.version()).first().copied().unwrap_or("vulkan1.3");
        let env = self.target_env.as_deref().or(found.vulkan.then_some(oldest));
        let needed = if found.vulkan { found.layout } else { BlockLayout::Standard };
        TargetEnv::new(env, needed.max(self.strictest_layout()))
    }

    fn strictest_layout(&self) -> BlockLayout {
        self.layout.unwrap_or(BlockLayout::Standard)
    }
}

impl Validation {
    pub fn validity(&self) -> Validity<'_> {
        let validator = self.spirv_val.as_ref().map(|tool| tool as &dyn Validator);
        let rejects_input = validator.is_some() && self.objection.is_some();
        Validity { rules: self.rules, validator, rejects_input }
    }

    fn new(rules: Option<Rules>, description: String) -> Self {
        Self { rules, spirv_val: None, objection: None, description, unknown_env: None }
    }
}

/// Runs of `spirv-val` on the input, none of them twice.
struct ValidatorRuns<'a> {
    request: &'a ValidationRequest,
    tool: Tool,
    bytes: Vec<u8>,
    tried: Vec<(TargetEnv, Option<String>)>,
}

impl ValidatorRuns<'_> {
    fn strictest(&mut self, module: &Module) -> Result<Validation, AnyError> {
        // An old validator lets any capability pass in some Vulkan environments.
        let families = verify::may_be_for_vulkan(module).then_some(VULKAN).into_iter();
        for family in families.chain([OPENCL]) {
            if let Some(target) = self.first_passed(&fitting(family, module.version()))? {
                return Ok(self.validation(target, None));
            }
        }
        // What an old validator takes for plain or invalid may be good Vulkan with a new extension.
        let builtin = self.request.builtin_target(module);
        let rules = Some(builtin.rules());
        if let Some(target) = self.tightest_layout(None)? {
            return Ok(Validation { rules, ..self.validation(target, None) });
        }
        let objection = self.objection(None, BlockLayout::Scalar)?;
        Ok(self.validation(builtin, objection))
    }

    fn requested(&mut self, env: &str, module: &Module) -> Result<Validation, AnyError> {
        let objection = self.objection(Some(env), BlockLayout::Standard)?;
        if objection.as_deref().is_some_and(is_unknown_env) {
            let older = VULKAN.windows(2).find(|pair| pair[1].0 == env).map(|pair| pair[0].0);
            let instead = match older {
                Some(older) => self.requested(older, module)?,
                None => self.request.builtin(module),
            };
            return Ok(Validation { unknown_env: Some(env.into()), ..instead });
        }
        Ok(match self.tightest_layout(Some(env))? {
            Some(target) => self.validation(target, None),
            None => self.validation(self.request.builtin_target(module), objection),
        })
    }

    /// The oldest of these environments that the input passes.
    fn first_passed(&mut self, envs: &[&str]) -> Result<Option<TargetEnv>, AnyError> {
        let Some(&oldest) = envs.first() else { return Ok(None) };
        if self.objection(Some(oldest), BlockLayout::Standard)?.is_some() {
            // What fails the loosest rules of the family fails them all.
            for &env in envs.iter().rev() {
                match self.objection(Some(env), BlockLayout::Scalar)? {
                    Some(objection) if is_unknown_env(&objection) => {}
                    Some(_) => return Ok(None),
                    None => break,
                }
            }
        }
        envs.iter().find_map(|&env| self.tightest_layout(Some(env)).transpose()).transpose()
    }

    fn tightest_layout(&mut self, env: Option<&str>) -> Result<Option<TargetEnv>, AnyError> {
        use BlockLayout::{Relaxed, Scalar, Standard};
        let layout = if self.objection(env, Standard)?.is_none() {
            Standard
        } else if self.objection(env, Scalar)?.is_some() {
            return Ok(None);
        } else if self.objection(env, Relaxed)?.is_none() {
            Relaxed
        } else {
            Scalar
        };
        Ok(Some(self.target(env, layout)))
    }

    fn objection(
        &mut self,
        env: Option<&str>,
        layout: BlockLayout,
    ) -> Result<Option<String>, AnyError> {
        let target = self.target(env, layout);
        if let Some((_, known)) = self.tried.iter().find(|(tried, _)| *tried == target) {
            return Ok(known.clone());
        }
        let objection = self.spirv_val(target.clone()).objection(&self.bytes)?;
        self.tried.push((target, objection.clone()));
        Ok(objection)
    }

    fn target(&self, env: Option<&str>, layout: BlockLayout) -> TargetEnv {
        TargetEnv::new(env, layout.max(self.request.strictest_layout()))
    }

    fn spirv_val(&self, target: TargetEnv) -> SpirvVal {
        SpirvVal { tool: self.tool.clone(), target, relaxations: self.request.relaxations.clone() }
    }

    fn validation(&self, target: TargetEnv, objection: Option<String>) -> Validation {
        let chosen = Validation::new(Some(target.rules()), target.to_string());
        Validation { spirv_val: Some(self.spirv_val(target)), objection, ..chosen }
    }
}
