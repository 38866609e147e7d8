//! Reads an `(instruction ...)` form.

use super::{
    parse::named_options,
    syntax::{self, Body, Error, Form, SourceFile},
};
use crate::compiler::{
    cost::Key,
    target::Space,
    terms::{Declared, Instruction, Needs, Op, Role},
};

const SHAPE: &str = "an instruction is (instruction NAME :ptx OPCODE :equals (ld SPACE) :cost (KEY DEFAULT)), then any of :targets, :needs and :widest";
/// In bytes: what every target can move at once.
const WIDEST_BY_DEFAULT: u64 = 16;
/// No older target can be compiled for.
const OLDEST: (u32, u32) = (20, 32);

/// A declaration may be repeated word for word, so that two files that need it can both stand alone.
pub(super) fn parse(
    file: &SourceFile,
    form: &Form,
    parts: &[Form],
    known: &[Declared],
) -> Result<Declared, Error> {
    let (name_form, options) = parts
        .split_first()
        .ok_or_else(|| form.error("this instruction has no name").help(SHAPE))?;
    let name = name(name_form)?;
    let [ptx, equals, cost, targets, needs, widest] =
        named_options(options, [":ptx", ":equals", ":cost", ":targets", ":needs", ":widest"])?;
    let lacks = |option| form.error(format!("the instruction `{name}` lacks {option}")).help(SHAPE);
    let (role, space) = plain_access(equals.ok_or_else(|| lacks(":equals"))?)?;
    let opcode = opcode(ptx.ok_or_else(|| lacks(":ptx"))?, role, space)?;
    let cost = cost.ok_or_else(|| lacks(":cost"))?;
    let (least_sm, least_ptx) = targets.map_or(Ok(OLDEST), least_target)?;
    let instruction = Instruction {
        name: name.into(),
        sentence: syntax::comment_above(&file.text, form.span.start),
        key: key(cost, &opcode)?,
        opcode,
        role,
        space,
        least_sm,
        least_ptx,
        widest: widest.map_or(Ok(WIDEST_BY_DEFAULT), width)?,
        needs: needs.map_or(Ok(Needs::default()), |form| requirements(form, role))?,
    };
    for &other in known {
        if (Instruction { sentence: other.sentence.clone(), ..instruction.clone() }) == *other {
            return Ok(other);
        } else if other.name == name {
            return Err(name_form.error(format!("`{name}` is already declared in another way")));
        } else if other.key.name() == instruction.key.name() {
            let (key, other) = (other.key.name(), &other.name);
            return Err(cost.error(format!("`{key}` is already the cost of `{other}`")));
        }
    }
    Ok(Declared::new(instruction))
}

fn name(form: &Form) -> Result<&str, Error> {
    let is_name = |word: &&str| word.starts_with(|c: char| c.is_ascii_alphabetic());
    let name = (form.atom().filter(is_name))
        .ok_or_else(|| form.error("expected the instruction's name").help(SHAPE))?;
    match Op::named(name) {
        Some(_) => Err(form.error(format!("`{name}` is built in")).help("choose another name")),
        None => Ok(name),
    }
}

/// Local memory and parameters are left out, as a plan may do without their accesses altogether.
fn plain_access(form: &Form) -> Result<(Role, Space), Error> {
    let named = form.call().and_then(|(word, _, rest)| match rest {
        [space] => Some((word, Space::named(space.atom()?)?)),
        _ => None,
    });
    match named {
        Some(("ld", space @ (Space::Global | Space::Shared | Space::Const))) => {
            Ok((Role::Read, space))
        }
        Some(("st", space @ (Space::Global | Space::Shared))) => Ok((Role::Write, space)),
        _ => Err(form
            .error("expected the plain access that the instruction equals")
            .help("those are (ld global), (ld shared), (ld const), (st global) and (st shared)")),
    }
}

/// It becomes inline asm, so it may hold nothing that means something to LLVM or ends a statement.
fn opcode(form: &Form, role: Role, space: Space) -> Result<String, Error> {
    let example = "write it like ld.global.cg or ld.global.L1::no_allocate";
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let is_opcode = |text: &&str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.split('.').flat_map(|part| part.split("::")).all(is_word)
    };
    let text = form.atom().filter(is_opcode).ok_or_else(|| {
        form.error("an opcode is letters, digits and `_`, joined by `.` or `::`").help(example)
    })?;
    let is_size = |part: &&str| {
        let single = part.trim_end_matches("x2").trim_end_matches("x4");
        let digits = ["bf", "tf", "v", "b", "u", "s", "f"].map(|kind| single.strip_prefix(kind));
        digits.into_iter().flatten().any(|digits| digits.parse::<u32>().is_ok())
    };
    if let Some(part) = text.split('.').find(is_size) {
        let error = form.error(format!("`.{part}` is a width or a type"));
        return Err(error.help("leave it out: each access adds its own"));
    }
    let mut spaces = text.split('.').filter_map(|part| Space::named(part.split("::").next()?));
    if spaces.next() != Some(space) || spaces.next().is_some() {
        let space = space.name();
        return Err(form.error(format!("the opcode must name .{space}, as :equals does")));
    }
    let (opposite, kind) = if role == Role::Read { ("st", "load") } else { ("ld", "store") };
    match text.split('.').next() == Some(opposite) {
        true => Err(form.error(format!("this is no {kind}, but :equals names one"))),
        false => Ok(text.into()),
    }
}

fn key(form: &Form, opcode: &str) -> Result<Key, Error> {
    let Some((name, name_form, [default])) = form.call() else {
        return Err(form.error("expected a cost key and its default, such as (ld_global_cg 32)"));
    };
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err(name_form.error("a cost key is letters, digits and `_`"));
    } else if Key::is_reserved(name) {
        return Err(name_form.error(format!("`{name}` is built in")).help("choose another key"));
    }
    let default = (default.atom().and_then(|number| number.parse().ok()))
        .ok_or_else(|| default.error(format!("a cost is a whole number up to {}", u32::MAX)))?;
    Ok(Key::declared(name, &format!("One {opcode}."), default))
}

fn items(form: &Form) -> &[Form] {
    match &form.body {
        Body::List(items) => items,
        Body::Atom(_) => std::slice::from_ref(form),
    }
}

/// Of `(sm_75 ptx74)`.
fn least_target(form: &Form) -> Result<(u32, u32), Error> {
    items(form).iter().try_fold(OLDEST, |(sm, ptx), item| {
        let number = |prefix| item.atom()?.strip_prefix(prefix)?.parse::<u32>().ok();
        // One digit is a version without its second half.
        match (number("sm_").filter(|&it| it >= 10), number("ptx").filter(|&it| it >= 10)) {
            (Some(least), _) => Ok((sm.max(least), ptx)),
            (_, Some(least)) => Ok((sm, ptx.max(least))),
            _ => Err(item
                .error("expected the first GPU or PTX version that has the instruction")
                .help("write them like (sm_75 ptx74), for PTX 7.4")),
        }
    })
}

fn requirements(form: &Form, role: Role) -> Result<Needs, Error> {
    items(form).iter().try_fold(Needs::default(), |needs, item| match item.atom().unwrap_or("") {
        "invariant" if role == Role::Write => Err(item.error("no store is invariant")),
        "invariant" => Ok(Needs { invariant: true, ..needs }),
        "uniform" => Ok(Needs { uniform: true, ..needs }),
        word => Err(item
            .error("expected `invariant` or `uniform`")
            .help("`check` can test no other need; ask for it in each rule's :when")
            .suggest(word, ["invariant", "uniform"])),
    })
}

fn width(form: &Form) -> Result<u64, Error> {
    let bytes = form.atom().and_then(|number| number.parse().ok());
    (bytes.filter(|bytes| [1, 2, 4, 8, 16, 32].contains(bytes)))
        .ok_or_else(|| form.error("the widest access has 1, 2, 4, 8, 16 or 32 bytes"))
}
