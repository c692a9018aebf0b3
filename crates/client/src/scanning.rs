//! Waivers, and the tenant's own scanner.

use reqwest::Method;
use skillyard_api::{
    CreatedScanner, NewScanner, NewWaiver, Scan, ScanOverride, ScannerStatus, Waived, Waiver,
    WaiverList,
};

use crate::{Client, Result};

impl Client {
    pub async fn waived(&self) -> Result<Waived> {
        self.fetch(self.request(Method::GET, &["scanner", "waived"]))
            .await
    }

    pub async fn waivers(&self) -> Result<WaiverList> {
        self.fetch(self.request(Method::GET, &["scanner", "waivers"]))
            .await
    }

    pub async fn waive(&self, waiver: &NewWaiver) -> Result<Waiver> {
        let request = self.request(Method::POST, &["scanner", "waivers"]);
        self.fetch(request.json(waiver)).await
    }

    pub async fn remove_waiver(&self, finding: &str) -> Result<()> {
        let request = self.request(Method::DELETE, &["scanner", "waivers", finding]);
        self.send(request).await.map(drop)
    }

    pub async fn scanner(&self) -> Result<ScannerStatus> {
        self.fetch(self.request(Method::GET, &["scanner"])).await
    }

    pub async fn set_scanner(&self, scanner: &NewScanner) -> Result<CreatedScanner> {
        self.fetch(self.request(Method::PUT, &["scanner"]).json(scanner))
            .await
    }

    pub async fn remove_scanner(&self) -> Result<()> {
        let request = self.request(Method::DELETE, &["scanner"]);
        self.send(request).await.map(drop)
    }

    pub async fn override_scan(&self, body: &ScanOverride) -> Result<Scan> {
        let request = self.request(Method::POST, &["scanner", "overrides"]);
        self.fetch(request.json(body)).await
    }
}
