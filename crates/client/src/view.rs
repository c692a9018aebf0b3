//! Reading through the caller's view.

use reqwest::{Method, RequestBuilder};
use skillyard_api::{
    Detail, FileText, Imports, ListFilter, Loaded, SetSwitch, SkillList, Viewpoint,
};
use skillyard_domain::QualifiedName;

use crate::{Client, Result};

impl Client {
    /// Every page of the view's list.
    pub async fn view(&self, from: &Viewpoint, filter: &ListFilter) -> Result<SkillList> {
        self.fetch_all(|| self.in_view(from, &["skills"]).query(filter))
            .await
    }

    /// One page of it.
    pub async fn view_page(
        &self,
        from: &Viewpoint,
        filter: &ListFilter,
        offset: u64,
        limit: u64,
    ) -> Result<SkillList> {
        let request = self.in_view(from, &["skills"]).query(filter);
        self.fetch(request.query(&[("offset", offset), ("limit", limit)]))
            .await
    }

    /// What a name means, without counting as a use of it.
    pub async fn resolve(&self, from: &Viewpoint, name: &QualifiedName) -> Result<Detail> {
        self.fetch(self.in_view(from, &["resolve"]).query(&[("name", name)]))
            .await
    }

    pub async fn load(
        &self,
        from: &Viewpoint,
        name: &QualifiedName,
        offset: u64,
    ) -> Result<Loaded> {
        self.fetch(
            self.in_view(from, &["skills", &name.to_string()])
                .query(&[("offset", offset)]),
        )
        .await
    }

    pub async fn read(
        &self,
        from: &Viewpoint,
        name: &QualifiedName,
        path: &str,
        offset: u64,
    ) -> Result<FileText> {
        let request = self
            .in_view(from, &["file"])
            .query(&[("name", name)])
            .query(&[("path", path)]);
        self.fetch(request.query(&[("offset", offset)])).await
    }

    pub async fn imports(&self, from: &Viewpoint) -> Result<Imports> {
        self.fetch(self.in_view(from, &["imports"])).await
    }

    pub async fn set_switch(&self, switch: &SetSwitch) -> Result<SetSwitch> {
        self.fetch(self.request(Method::PUT, &["switches"]).json(switch))
            .await
    }

    /// Starts a `GET /api/v1/view/ROUTE…`.
    pub(crate) fn in_view(&self, from: &Viewpoint, route: &[&str]) -> RequestBuilder {
        self.request(Method::GET, &[&["view"], route].concat())
            .query(from)
    }
}
