//! Reporting what a machine holds, and reading what all do.

use reqwest::Method;
use skillyard_api::{InventoryFilter, InventoryList, MachineReport, ReportAnswer};

use crate::{Client, Result, http::pages};

pages!(InventoryList => holders);

impl Client {
    pub async fn report(&self, machine: &str, report: &MachineReport) -> Result<ReportAnswer> {
        let request = self.request(Method::PUT, &["inventory", "machines", machine]);
        // Safe to repeat, and nothing that a person confirms.
        self.decode(self.ask(request.json(report)).await?).await
    }

    pub async fn inventory_page(
        &self,
        filter: &InventoryFilter,
        offset: u64,
        limit: u64,
    ) -> Result<InventoryList> {
        let request = self.request(Method::GET, &["inventory"]).query(filter);
        self.fetch(request.query(&[("offset", offset), ("limit", limit)]))
            .await
    }

    /// Every page of it.
    pub async fn inventory(&self, filter: &InventoryFilter) -> Result<InventoryList> {
        self.fetch_all(|| self.request(Method::GET, &["inventory"]).query(filter))
            .await
    }
}
