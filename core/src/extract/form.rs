//! A page's login form, and what a browser would submit from it.

use std::collections::HashMap;

use ego_tree::NodeId;
use encoding_rs::Encoding;

use super::dom::{Dom, NodeRef, attribute, tag};
use super::link::Base;
use super::{ExtractError, text};
use crate::address::WebUrl;

/// A form as it stands before anything is typed into it.
#[derive(Clone, Debug)]
pub struct Form {
    /// Where it is sent.
    pub action: WebUrl,
    /// Whether its method is POST, and not GET.
    pub post: bool,
    /// The charset to send it in: that of `accept-charset`, else the page's.
    pub encoding: &'static Encoding,
    /// The names and values that pressing Enter would send, in order.
    pub fields: Vec<(String, String)>,
    /// Whether it has a password input.
    pub has_password: bool,
}

pub(super) fn find(
    dom: &Dom,
    base: Base<'_>,
    page_url: &WebUrl,
    names: &[&str],
) -> Result<Option<Form>, ExtractError> {
    let ranked = forms(dom).into_iter().filter_map(|(form, controls)| {
        let is_present = |name| controls.iter().any(|&control| attribute(control, "name") == Some(name));
        let present = names.iter().copied().filter(|&name| is_present(name)).count();
        let passwords = controls.iter().filter(|&&control| is_input(control, "password")).count();
        // A form to sign up has the same names, but asks for a new password, often twice.
        let signs_up =
            passwords > 1 || controls.iter().any(|&c| attribute(c, "autocomplete") == Some("new-password"));
        (present + passwords > 0).then_some(((present, passwords > 0, !signs_up), form, controls))
    });
    let best = ranked.min_by_key(|&(rank, ..)| std::cmp::Reverse(rank));
    best.map(|(_, form, controls)| read(form, &controls, base, page_url)).transpose()
}

/// Every form with its controls.
fn forms(dom: &Dom) -> Vec<(NodeRef<'_>, Vec<NodeRef<'_>>)> {
    let live = |node: &NodeRef<'_>| !node.ancestors().any(|outer| tag(outer) == "template");
    let all = dom.root().descendants().filter(|&node| tag(node) == "form").filter(live);
    let mut forms: Vec<_> = all.map(|form| (form, Vec::new())).collect();
    let by_node: HashMap<NodeId, usize> =
        forms.iter().enumerate().map(|(index, form)| (form.0.id(), index)).collect();
    let by_id: HashMap<&str, usize> = forms
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, form)| Some((attribute(form.0, "id")?, index)))
        .collect();
    // `<table><form><tr>` leaves the form empty, yet browsers give it the controls that follow.
    let mut emptied = None;
    for node in dom.root().descendants() {
        match tag(node) {
            "form" => emptied = by_node.get(&node.id()).filter(|_| !node.has_children()),
            "input" | "button" | "select" | "textarea" if live(&node) => {
                let owner = match attribute(node, "form") {
                    Some(id) => by_id.get(id),
                    None => node.ancestors().find_map(|outer| by_node.get(&outer.id())).or(emptied),
                };
                if let Some(&owner) = owner {
                    forms[owner].1.push(node);
                }
            }
            _ => {}
        }
    }
    forms
}

fn read(
    form: NodeRef<'_>,
    controls: &[NodeRef<'_>],
    base: Base<'_>,
    page_url: &WebUrl,
) -> Result<Form, ExtractError> {
    let submitter = controls.iter().copied().find(|&control| is_submit(control));
    let setting = |name: &str| {
        submitter
            .and_then(|button| attribute(button, &format!("form{name}")))
            .or(attribute(form, name))
            .map(str::trim)
    };
    let action = match setting("action") {
        None | Some("") => page_url.clone(),
        Some(action) => {
            base.resolve(action).ok_or(ExtractError::BadForm("its action is not a web address"))?
        }
    };
    let mut labels = attribute(form, "accept-charset").unwrap_or_default().split([' ', ',']);
    let encoding = labels
        .find_map(|label| Encoding::for_label(label.as_bytes()))
        .unwrap_or(base.encoding)
        .output_encoding();

    let radios = controls.iter().filter(|&&control| is_input(control, "radio") && has(control, "checked"));
    let last_checked: HashMap<_, _> = radios.map(|&radio| (attribute(radio, "name"), radio)).collect();
    let mut fields = Vec::new();
    // A button is often disabled only until a script sees that the form is filled in.
    for &control in controls.iter().filter(|&&control| !is_disabled(control) || Some(control) == submitter) {
        let name = attribute(control, "name").unwrap_or_default();
        let passed_over = is_submit(control) && Some(control) != submitter
            || is_input(control, "radio") && last_checked.get(&Some(name)) != Some(&control);
        if passed_over {
            continue;
        }
        if is_input(control, "image") {
            let dot = if name.is_empty() { "" } else { "." };
            fields.extend(["x", "y"].map(|axis| (format!("{name}{dot}{axis}"), "0".to_owned())));
        } else if !name.is_empty() {
            fields.extend(values(control, encoding).into_iter().map(|value| (name.to_owned(), value)));
        }
    }
    Ok(Form {
        action,
        post: setting("method").is_some_and(|method| method.eq_ignore_ascii_case("post")),
        encoding,
        fields,
        has_password: controls.iter().any(|&control| is_input(control, "password")),
    })
}

fn values(control: NodeRef<'_>, encoding: &'static Encoding) -> Vec<String> {
    let value_or = |default: &str| vec![attribute(control, "value").unwrap_or(default).to_owned()];
    let kind = attribute(control, "type").unwrap_or_default().to_ascii_lowercase();
    match (tag(control), kind.as_str()) {
        ("select", _) => selected(control),
        ("textarea", _) => vec![text::verbatim(control).replace('\n', "\r\n")],
        (_, "button" | "reset") => Vec::new(),
        (_, "checkbox" | "radio") if !has(control, "checked") => Vec::new(),
        (_, "checkbox" | "radio") => value_or("on"),
        (_, "hidden") if attribute(control, "name") == Some("_charset_") => vec![encoding.name().to_owned()],
        ("input", "submit") => value_or("Submit"),
        _ => value_or(""),
    }
}

fn selected(select: NodeRef<'_>) -> Vec<String> {
    let options = || select.descendants().filter(|&node| tag(node) == "option");
    let enabled = |option: &NodeRef<'_>| {
        !has(*option, "disabled") && !option.parent().is_some_and(|group| has(group, "disabled"))
    };
    let marked = options().filter(|&option| has(option, "selected"));
    let chosen: Vec<_> = if has(select, "multiple") {
        marked.collect()
    } else {
        marked.last().or_else(|| options().find(enabled)).into_iter().collect()
    };
    let value = |option| attribute(option, "value").map_or_else(|| text::readable(option), str::to_owned);
    chosen.into_iter().filter(enabled).map(value).collect()
}

fn has(node: NodeRef<'_>, name: &str) -> bool {
    attribute(node, name).is_some()
}

fn has_type(node: NodeRef<'_>, kind: &str) -> bool {
    attribute(node, "type").is_some_and(|written| written.eq_ignore_ascii_case(kind))
}

fn is_input(node: NodeRef<'_>, kind: &str) -> bool {
    tag(node) == "input" && has_type(node, kind)
}

fn is_submit(control: NodeRef<'_>) -> bool {
    tag(control) == "button" && !has_type(control, "button") && !has_type(control, "reset")
        || is_input(control, "submit")
        || is_input(control, "image")
}

fn is_disabled(control: NodeRef<'_>) -> bool {
    has(control, "disabled")
        || control.ancestors().any(|outer| tag(outer) == "fieldset" && has(outer, "disabled"))
}
