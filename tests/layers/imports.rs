//! Reads which items each file of a crate names, and finds the files that define them.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::{Item, UseTree, Visibility};

/// Segments from the crate's root.
type Path = Vec<String>;

/// A file names an item of another. Modules are spelled `a::b`, and the root is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub from: String,
    pub to: String,
    pub item: String,
}

#[derive(Default)]
struct File {
    /// What each name that a `use` brings in stands for, as written.
    aliases: BTreeMap<String, Path>,
    /// Every path as written, except in a re-export from a child: that counts against whoever uses it.
    named: Vec<Path>,
}

struct Files(BTreeMap<Path, File>);

/// `read` gives the text of a module. Whatever is under `#[cfg(test)]` is left out.
pub fn imports(read: &dyn Fn(&[String]) -> String) -> BTreeSet<Import> {
    let (mut files, mut pending) = (Files(BTreeMap::new()), vec![Path::new()]);
    while let Some(module) = pending.pop() {
        let mut file = File::default();
        for item in syn::parse_file(&read(&module)).unwrap().items {
            match item {
                _ if is_for_tests(&item) => {}
                Item::Mod(child) => {
                    assert!(child.content.is_none(), "give `{}` a file of its own", child.ident);
                    pending.push([&module[..], &[child.ident.to_string()]].concat());
                }
                Item::Use(item) => {
                    let is_from_below = !matches!(&item.tree, UseTree::Path(step) if step.ident == "crate" || step.ident == "super");
                    let is_reexport = is_from_below && !matches!(item.vis, Visibility::Inherited);
                    file.add_use(&item.tree, Path::new(), !is_reexport);
                }
                item => file.add_paths(item.to_token_stream()),
            }
        }
        files.0.insert(module, file);
    }
    let mut imports = BTreeSet::new();
    for (module, file) in &files.0 {
        for (to, item) in file.named.iter().filter_map(|path| files.resolve(module, path)) {
            if to != *module {
                imports.insert(Import { from: module.join("::"), to: to.join("::"), item });
            }
        }
    }
    imports
}

fn is_for_tests(item: &Item) -> bool {
    let attributes = match item {
        Item::Mod(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => return false,
    };
    attributes.iter().any(|it| it.meta.to_token_stream().to_string() == "cfg (test)")
}

impl File {
    fn add_use(&mut self, tree: &UseTree, mut path: Path, counts: bool) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path, counts);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|it| self.add_use(it, path.clone(), counts));
            }
            UseTree::Glob(_) => return self.named.push([path, vec!["*".into()]].concat()),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        self.named.extend(counts.then(|| path.clone()));
        self.aliases.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }

    /// Goes by tokens, so that paths in the arguments of macros count too.
    fn add_paths(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = after;
            match first {
                TokenTree::Group(group) => self.add_paths(group.stream()),
                TokenTree::Ident(word) if word == "use" => {
                    let end = rest.iter().position(|it| it.to_string() == ";").unwrap_or(0);
                    if let Ok(tree) = syn::parse2(rest[..end].iter().cloned().collect()) {
                        self.add_use(&tree, Path::new(), true);
                    }
                }
                TokenTree::Ident(word) => {
                    let mut path = vec![word.to_string()];
                    while let [
                        TokenTree::Punct(a),
                        TokenTree::Punct(b),
                        TokenTree::Ident(next),
                        after @ ..,
                    ] = rest
                        && (a.as_char(), b.as_char()) == (':', ':')
                    {
                        path.push(next.to_string());
                        rest = after;
                    }
                    self.named.extend((path.len() > 1).then_some(path));
                }
                _ => {}
            }
        }
    }
}

impl Files {
    /// The defining module and the item. `None` for a module, and for an item of another crate.
    fn resolve(&self, within: &[String], path: &[String]) -> Option<(Path, String)> {
        let (first, rest) = path.split_first()?;
        let child = [within, &path[..1]].concat();
        match first.as_str() {
            "crate" => self.resolve(&[], rest),
            "self" => self.resolve(within, rest),
            "super" => self.resolve(&within[..within.len() - 1], rest),
            // A function may have the name of the module that it is re-exported from.
            _ if self.0.contains_key(&child) && !rest.is_empty() => self.resolve(&child, rest),
            _ => match self.0[within].aliases.get(first) {
                Some(alias) if alias[0] != *first || self.0.contains_key(&child) => {
                    self.resolve(within, &[alias, rest].concat())
                }
                Some(_) => None,
                None if self.0.contains_key(&child) => None,
                None => Some((within.into(), first.clone())),
            },
        }
    }
}
