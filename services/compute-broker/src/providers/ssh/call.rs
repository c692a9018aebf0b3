//! Runs a script on a host, and reads an answer that is trusted for nothing.

use std::{pin::pin, time::Duration};

use bytes::{Bytes, BytesMut};
use futures_util::{Stream, TryStreamExt, stream};
use russh::{ChannelMsg, ChannelReadHalf, ChannelWriteHalf, client::Msg};
use tokio::time::timeout;

use super::{
    connection::{Connection, Slot, unreachable},
    report::{DISK_FULL, printable},
};
use crate::providers::ProviderError;

/// All that the account's login shell ever sees. The script is the first line of the input, which
/// `read` takes without touching what follows, and which does not run if it is cut short.
const COMMAND: &str = r#"sh -c 'IFS= read -r script && eval "$(printf %b "$script")"'"#;
/// What comes before it is the login shell's own talk.
const MARK: &str = "skillyard-answer";
const MAX_TALK: usize = 64 << 10;
const MAX_COMPLAINT: usize = 4 << 10;
/// With no byte moving. A script says nothing while Slurm retries or a large folder is removed.
const IDLE_TIME: Duration = Duration::from_secs(120);

pub(super) struct Call {
    answer: Answer,
    input: Input,
}

struct Answer {
    channel: ChannelReadHalf,
    /// Until the mark has come.
    talk: Option<BytesMut>,
    complaint: Vec<u8>,
    status: Option<u32>,
}

/// Closes the channel when dropped, and only then frees its slot.
struct Input(Option<(ChannelWriteHalf<Msg>, Slot)>);

impl Call {
    pub async fn begin(connection: &Connection, script: &str) -> Result<Self, ProviderError> {
        let (channel, slot) = connection.session().await?;
        let (channel, writer) = channel.split();
        let input = Input(Some((writer, slot)));
        in_time(input.writer()?.exec(true, COMMAND)).await??;
        let line = script.replace('\\', r"\\").replace('\n', r"\n");
        input.send(format!("echo {MARK}; {line}\n").into()).await?;
        let answer = Answer {
            channel,
            talk: Some(BytesMut::new()),
            complaint: Vec::new(),
            status: None,
        };
        Ok(Self { answer, input })
    }

    /// Gives a script that prints nothing its input, and waits for its end.
    pub async fn feed(
        mut self,
        chunks: impl Stream<Item = Result<Bytes, ProviderError>>,
    ) -> Result<(), ProviderError> {
        let sending = async {
            let mut chunks = pin!(chunks);
            while let Some(chunk) = chunks.try_next().await? {
                if self.input.send(chunk).await.is_err() {
                    // The script may have given up, and then its answer says why.
                    return Ok(());
                }
            }
            in_time(self.input.writer()?.eof()).await?.or(Ok(()))
        };
        let mut answer = pin!(self.answer.next());
        let answer = tokio::select! {
            early = &mut answer => early,
            sent = sending => match sent {
                Ok(()) => in_time(answer).await?,
                Err(error) => Err(error),
            },
        };
        answer?.map_or(Ok(()), |_| Err(nonsense()))
    }

    pub async fn read(mut self, limit: usize) -> Result<Bytes, ProviderError> {
        let mut all = BytesMut::new();
        let reading = async {
            while let Some(chunk) = self.answer.next().await? {
                if all.len() + chunk.len() > limit {
                    return Err(nonsense());
                }
                all.extend_from_slice(&chunk);
            }
            Ok(())
        };
        in_time(reading).await??;
        Ok(all.freeze())
    }

    /// It ends without an error only if the script succeeded.
    pub fn stream(self) -> impl Stream<Item = Result<Bytes, ProviderError>> + Send {
        stream::try_unfold(self, |mut call| async {
            let chunk = in_time(call.answer.next()).await??;
            Ok(chunk.map(|chunk| (chunk, call)))
        })
    }
}

impl Answer {
    async fn next(&mut self) -> Result<Option<Bytes>, ProviderError> {
        loop {
            match self.channel.wait().await {
                Some(ChannelMsg::Data { data }) => {
                    let data = self.after_talk(data)?;
                    if !data.is_empty() {
                        return Ok(Some(data));
                    }
                }
                Some(ChannelMsg::ExtendedData { data, .. }) => {
                    self.complaint.extend_from_slice(&data);
                    let excess = self.complaint.len().saturating_sub(MAX_COMPLAINT);
                    self.complaint.drain(..excess);
                }
                Some(ChannelMsg::ExitStatus { exit_status }) => self.status = Some(exit_status),
                Some(ChannelMsg::Failure) => return Err(failed("it runs no commands")),
                Some(ChannelMsg::Close) | None => return self.verdict().map(|()| None),
                Some(_) => {}
            }
        }
    }

    fn after_talk(&mut self, data: Bytes) -> Result<Bytes, ProviderError> {
        let Some(mut talk) = self.talk.take() else {
            return Ok(data);
        };
        talk.extend_from_slice(&data);
        let mut lines = talk.windows(MARK.len() + 1);
        if let Some(at) = lines.position(|line| line.starts_with(MARK.as_bytes())) {
            return Ok(talk.split_off(at + MARK.len() + 1).freeze());
        }
        if talk.len() > MAX_TALK {
            return Err(nonsense());
        }
        self.talk = Some(talk);
        Ok(Bytes::new())
    }

    fn verdict(&self) -> Result<(), ProviderError> {
        let complaint = printable(&String::from_utf8_lossy(&self.complaint));
        match self.status {
            None => Err(unreachable("the connection broke")),
            Some(_) if self.talk.is_some() => {
                Err(failed(&format!("the account cannot run `sh` {complaint}")))
            }
            Some(0) => Ok(()),
            Some(73) => Err(ProviderError::Failed {
                code: "disk_full",
                message: DISK_FULL.into(),
            }),
            Some(75) => Err(ProviderError::Unreachable(format!(
                "Slurm is unreachable: {complaint}"
            ))),
            Some(_) => Err(failed(&complaint)),
        }
    }
}

impl Input {
    fn writer(&self) -> Result<&ChannelWriteHalf<Msg>, ProviderError> {
        let open = self.0.as_ref().map(|(writer, _)| writer);
        open.ok_or_else(|| unreachable("the session is closed"))
    }

    async fn send(&self, chunk: Bytes) -> Result<(), ProviderError> {
        Ok(in_time(self.writer()?.data_bytes(chunk)).await??)
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        if let (Some(open), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move {
                let (writer, _slot) = open;
                let _ = in_time(writer.close()).await;
            });
        }
    }
}

async fn in_time<T>(work: impl Future<Output = T>) -> Result<T, ProviderError> {
    let done = timeout(IDLE_TIME, work).await;
    done.map_err(|_| unreachable("no answer came in time"))
}

pub(super) fn failed(cause: &str) -> ProviderError {
    ProviderError::Failed {
        code: "host_failed",
        message: format!("the host failed: {}", cause.trim()),
    }
}

pub(super) fn nonsense() -> ProviderError {
    failed("its answer makes no sense")
}
