//! The view in the pages of an MCP list.

use rmcp::model::PaginatedRequestParams;
use skillyard_api::{ListFilter, Summary};

use crate::{Error, Result, Session};

/// The TypeScript client throws on a longer list, so a list ends here.
const MAX_PAGES: u64 = 64;

impl Session {
    /// Some skills, members of collections included, and the cursor of the next ones.
    pub(crate) async fn page(
        &self,
        request: Option<PaginatedRequestParams>,
        size: u64,
    ) -> Result<(Vec<Summary>, Option<String>)> {
        let offset = request
            .and_then(|request| request.cursor)
            .map_or(Ok(0), |cursor| cursor.parse())
            .map_err(|_| Error::refused("that is not a cursor of this list"))?;
        let filter = ListFilter {
            members: true,
            ..ListFilter::default()
        };
        let page = self
            .client
            .view_page(&self.from, &filter, offset, size)
            .await?;
        let next = page.next_offset.filter(|&next| next < MAX_PAGES * size);
        Ok((page.skills, next.map(|next| next.to_string())))
    }
}
