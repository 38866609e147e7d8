//! llc's flags, and its habit of writing long ones with one dash.

use crate::base::diagnostic::suggest;
use crate::compiler::options::{Division, FpContract, Options};
use clap::{
    Args, Command, Parser,
    builder::BoolishValueParser,
    error::{ContextKind, ContextValue, ErrorKind},
};
use std::ffi::OsString;

/// Our own flags that llc has too, under these names.
const SHARED: [&str; 7] = ["mcpu", "mtriple", "march", "mattr", "filetype", "help", "version"];
/// The options whose names start so go to LLVM as they are.
const FORWARDED: [&str; 5] =
    ["nvptx-", "nvvm-", "disable-nvptx-", "verify-machineinstrs", "time-passes"];
/// Those among them whose value may be the next word.
const FORWARDED_WITH_VALUE: [&str; 2] =
    ["nvptx-traverse-address-aliasing-limit", "nvptx-lower-global-ctor-dtor-id"];

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "As in llc, with one dash or two")]
pub(super) struct LlcFlags {
    /// Which multiplies and adds may be fused
    #[arg(long, value_name = "MODE", default_value = "on")]
    fp_contract: FpContract,
    /// Above 0, also fuse some that lack `contract`, and let ptxas fuse the rest
    #[arg(long, value_name = "N")]
    nvptx_fma_level: Option<u32>,
    /// How to divide floats [default: as each instruction's flags allow]
    #[arg(long, value_name = "LEVEL")]
    nvptx_prec_divf32: Option<Division>,
    /// Whether square roots of floats are precise, also those of a linked libdevice
    #[arg(long, value_name = "BOOL", hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = BoolishValueParser::new())]
    nvptx_prec_sqrtf32: Option<bool>,
    /// Answer __nvvm_reflect(NAME)
    #[arg(long, value_name = "NAME=N", value_parser = parse_answer)]
    nvvm_reflect_add: Vec<(String, u32)>,
    /// Give pointers to shared, constant and local memory 32 bits
    #[arg(long, value_name = "BOOL", hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = BoolishValueParser::new())]
    nvptx_short_ptr: Option<bool>,
    /// Hand any option to LLVM. Those that start with -nvptx- or -nvvm- need no -mllvm
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    mllvm: Vec<String>,
}

impl LlcFlags {
    /// The defaults, with what these flags choose.
    pub fn options(&self) -> Options {
        Options {
            fp_contract: self.fp_contract,
            fma_level: self.nvptx_fma_level,
            division: self.nvptx_prec_divf32,
            precise_sqrt: self.nvptx_prec_sqrtf32,
            reflect: self.nvvm_reflect_add.clone(),
            short_pointers: self.nvptx_short_ptr == Some(true),
            for_llvm: self.mllvm.clone(),
            ..Options::default()
        }
    }
}

fn parse_answer(text: &str) -> Result<(String, u32), String> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let answer = parts.and_then(|(name, value)| Some((name.into(), value.trim().parse().ok()?)));
    answer.ok_or("expected a name and a number, such as __CUDA_PREC_SQRT=1".into())
}

/// Parses a command line, which starts with the program's name, and may have llc's spellings.
pub(super) fn parse<P: Parser>(
    arguments: impl IntoIterator<Item = OsString>,
) -> Result<P, clap::Error> {
    P::try_parse_from(translate(&mut P::command(), arguments)?)
}

/// Respells llc's flags for clap, which would take `-mcpu` for `-m -c -p -u`. Refuses a word with
/// one dash that is neither one of them nor made of short flags.
fn translate(
    program: &mut Command,
    arguments: impl IntoIterator<Item = OsString>,
) -> Result<Vec<OsString>, clap::Error> {
    program.build();
    let mut arguments = arguments.into_iter().peekable();
    let mut translated = Vec::from_iter(arguments.next());
    let mut command = &*program;
    while let Some(inner) = arguments.peek().and_then(|word| command.find_subcommand(word)) {
        command = inner;
        translated.extend(arguments.next());
    }
    // All that follows such a command is another program's.
    let runs_a_program = command.get_positionals().any(|it| it.is_trailing_var_arg_set());
    let from_llc = LlcFlags::augment_args(Command::new(""));
    let takes_llc_flags = long_flag(command, "mllvm").is_some();

    while let Some(argument) = arguments.next_if(|word| word != "--" && !runs_a_program) {
        let Some(mut word) = argument.to_str().filter(|word| is_flag(word)).map(String::from)
        else {
            translated.push(argument);
            continue;
        };
        // An option that we act on means the same behind -mllvm.
        let mut behind_mllvm = false;
        if name_of(&word) == "mllvm" && takes_llc_flags {
            let inline = word.split_once('=').map(|(_, option)| option.into());
            match inline.or_else(|| arguments.next()) {
                Some(option) => match option.to_str().filter(|option| is_flag(option)) {
                    Some(ours) if long_flag(&from_llc, name_of(ours)).is_some() => {
                        (word, behind_mllvm) = (ours.into(), true)
                    }
                    _ => {
                        translated.extend(["--mllvm".into(), option]);
                        continue;
                    }
                },
                None => word = "--mllvm".into(),
            }
        }
        let (name, has_value) = (name_of(&word), word.contains('='));
        let is_long = word.starts_with("--")
            || SHARED.contains(&name)
            || long_flag(&from_llc, name).is_some();
        let takes_next_word = match long_flag(command, name) {
            Some(flag) if is_long => {
                translated.push(format!("--{}", word.trim_start_matches('-')).into());
                needs_value(flag) && !has_value
            }
            _ if takes_llc_flags && FORWARDED.iter().any(|start| name.starts_with(start)) => {
                translated.push(format!("--mllvm={word}").into());
                let takes_next_word = FORWARDED_WITH_VALUE.contains(&name) && !has_value;
                translated.extend(takes_next_word.then(|| "--mllvm".into()));
                takes_next_word
            }
            _ if word.starts_with("--") => {
                translated.push(word.into());
                false
            }
            _ => {
                translated.push((&word).into());
                short_flags(command, &word).ok_or_else(|| unknown(command, &word))?
            }
        };
        if takes_next_word {
            arguments.next_if(|next| behind_mllvm && next.to_str().map(name_of) == Some("mllvm"));
            translated.extend(arguments.next());
        }
    }
    translated.extend(arguments);
    Ok(translated)
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word != "-"
}

fn name_of(flag: &str) -> &str {
    flag.trim_start_matches('-').split('=').next().unwrap_or_default()
}

fn long_flag<'a>(command: &'a Command, name: &str) -> Option<&'a clap::Arg> {
    command.get_arguments().find(|flag| {
        flag.get_long() == Some(name) || flag.get_all_aliases().is_some_and(|it| it.contains(&name))
    })
}

fn needs_value(flag: &clap::Arg) -> bool {
    flag.get_action().takes_values() && !flag.is_require_equals_set()
}

/// Whether a word such as `-vj` takes the next as its value. None if it is not made of short
/// flags, or is a long flag that lost a dash: `-opt` does not write to `pt`.
fn short_flags(command: &Command, word: &str) -> Option<bool> {
    if long_flag(command, name_of(word)).is_some() {
        return None;
    }
    let mut letters = word[1..].chars();
    while let Some(letter) = letters.next() {
        if needs_value(command.get_arguments().find(|flag| flag.get_short() == Some(letter))?) {
            return Some(letters.next().is_none());
        }
    }
    Some(false)
}

fn unknown(command: &Command, word: &str) -> clap::Error {
    let mut error = clap::Error::new(ErrorKind::UnknownArgument).with_cmd(command);
    error.insert(ContextKind::InvalidArg, ContextValue::String(word.into()));
    let aliases = command.get_arguments().filter_map(clap::Arg::get_all_aliases).flatten();
    let names = command.get_arguments().filter_map(clap::Arg::get_long).chain(aliases);
    if let Some(near) = suggest(name_of(word), names) {
        error.insert(ContextKind::SuggestedArg, ContextValue::String(format!("--{near}")));
    } else if long_flag(command, "mllvm").is_some() {
        let tip = format!("if it is an option of LLVM's, write '-mllvm {word}'");
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error.insert(ContextKind::Usage, ContextValue::StyledStr(command.clone().render_usage()));
    error
}
