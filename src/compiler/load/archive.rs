//! Static libraries, such as Rust's `.rlib` files.

use object::{
    archive,
    read::archive::{ArchiveFile, ArchiveMember},
};

pub(super) fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&archive::MAGIC) || bytes.starts_with(&archive::THIN_MAGIC)
}

/// The name and the bytes of each member, in order.
pub(super) fn members(name: &str, bytes: &[u8]) -> Result<Vec<(String, Vec<u8>)>, String> {
    let damaged = |cause| format!("{name}: cannot read the archive: {cause}");
    let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
    if archive.is_thin() {
        return Err(format!("{name}: a thin archive holds no modules; name its files instead"));
    }
    let read = |member: object::Result<ArchiveMember>| {
        let member = member?;
        Ok((
            format!("{name}({})", String::from_utf8_lossy(member.name())),
            member.data(bytes)?.to_vec(),
        ))
    };
    archive.members().map(read).collect::<object::Result<_>>().map_err(damaged)
}
