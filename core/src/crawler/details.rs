//! Rows, and joining each with its detail page. Every row comes out once, whatever becomes of that page.

use serde_json::Value;

use super::Crawler;
use super::admit::{Fate, Source};
use crate::commit::{Change, Redo, Row};
use crate::dedup::Fingerprint;
use crate::exchange::{Findings, is_filled};
use crate::extract::Fields;
use crate::plan::{DETAIL_KEY, PAGE_KEY};
use crate::record::Reason;
use crate::scope::PassedOver;
use crate::task::{Role, Task};

pub(super) enum Detail {
    Awaited(Vec<Fields>),
    Ended(Result<Fields, Reason>),
}

impl Crawler {
    /// Takes a page's rows, and gives those that belong in its record.
    pub(super) fn take_rows(&mut self, findings: &mut Findings, source: &Source) -> Option<Vec<Fields>> {
        let plan = self.plan.clone();
        match &findings.fields {
            Some(fields) if !plan.recipe.makes_rows => self.count_filled(1, [fields]),
            _ => self.count_filled(findings.rows.len(), findings.rows.iter().map(|(row, _)| row)),
        }
        let belong_in_record =
            plan.recipe.each.is_some() && plan.config.items.is_none() && plan.recipe.detail.is_none();
        let in_record = belong_in_record.then(|| findings.rows.iter().map(|(row, _)| row.clone()).collect());
        let mut source = source.clone();
        source.role = Role::Detail;
        for (mut row, link) in std::mem::take(&mut findings.rows) {
            row.extend(plan.recipe.detail_fields.iter().map(|field| (field.name.clone(), Value::Null)));
            row.insert(PAGE_KEY.to_owned(), source.parent.as_str().into());
            match link {
                _ if plan.recipe.detail.is_none() => self.draft.rows.push(Row { values: row, redo: None }),
                None => self.put_out_bare(row, "no_link", None),
                Some(url) => match self.offer(url.as_str(), &source) {
                    Fate::PassedOver { why, .. } => self.put_out_bare(row, why.as_str(), None),
                    Fate::Queued | Fate::Known => self.join(row, source.key(self, url.as_str())),
                },
            }
        }
        in_record
    }

    /// Joins a row now if its detail page has ended, and else when it does.
    fn join(&mut self, row: Fields, key: Fingerprint) {
        if let Some(Detail::Ended(Ok(fields))) = self.details.get(&key) {
            let fields = fields.clone();
            self.count_filled(0, [&fields]);
            return self.draft.rows.push(Row { values: super::join_row(row, Some(Ok(fields))), redo: None });
        }
        self.journal(|| Change::RowWaits { key, row: row.clone() });
        if self.setup.shared {
            return;
        }
        match self.details.entry(key).or_insert(Detail::Awaited(Vec::new())) {
            Detail::Awaited(rows) => rows.push(row),
            Detail::Ended(result) => {
                let reason = result.as_ref().err().map_or("", |reason| reason.as_str());
                self.put_out_bare(row, reason, Some(Redo::Detail(key)));
            }
        }
    }

    /// Any page may turn out to be a row's detail page, so each one's result is kept.
    pub(super) fn end_detail(&mut self, task: &Task, result: Result<Fields, Reason>) {
        let key = self.own_key(task);
        self.journal(|| Change::DetailEnded { key, task: task.id, result: result.clone() });
        if self.setup.shared {
            // Rows are joined on export, so here each detail page counts as one.
            return self.count_filled(0, result.as_ref().ok());
        }
        let failure = result.as_ref().err().copied();
        if let Some(Detail::Awaited(rows)) = self.details.insert(key, Detail::Ended(result)) {
            for row in rows {
                match failure {
                    Some(reason) => self.put_out_bare(row, reason.as_str(), Some(Redo::Detail(key))),
                    None => self.join(row, key),
                }
            }
        }
    }

    /// Puts out the rows whose detail pages the budget did not reach.
    pub(super) fn release_waiting_rows(&mut self, why: PassedOver) {
        let mut awaited: Vec<_> =
            self.details.extract_if(|_, detail| matches!(detail, Detail::Awaited(_))).collect();
        awaited.sort_unstable_by_key(|(key, _)| *key);
        for (key, detail) in awaited {
            let Detail::Awaited(rows) = detail else { continue };
            rows.into_iter().for_each(|row| self.put_out_bare(row, why.as_str(), Some(Redo::Detail(key))));
        }
    }

    fn put_out_bare(&mut self, mut row: Fields, why: &str, redo: Option<Redo>) {
        row.insert(DETAIL_KEY.to_owned(), why.into());
        self.draft.rows.push(Row { values: row, redo });
    }

    fn count_filled<'a>(&mut self, new_rows: usize, values: impl IntoIterator<Item = &'a Fields>) {
        let mut counts = vec![0; self.stats.filled.len()];
        for values in values {
            for (count, (name, _)) in counts.iter_mut().zip(&self.stats.filled) {
                *count += u64::from(values.get(name).is_some_and(is_filled));
            }
        }
        if new_rows > 0 || counts.iter().any(|&count| count > 0) {
            self.stats.add_filled(new_rows as u64, &counts);
            self.journal(|| Change::Filled { rows: new_rows as u64, counts });
        }
    }
}
