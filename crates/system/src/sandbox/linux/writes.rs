//! Keeps a program from writing anywhere but in its own folders.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, path_beneath_rules,
};
use nix::errno::Errno;
use nix::libc;
use nix::mount::{MsFlags, mount};

use crate::error::{Context, Error, Result};

/// Programs write to these to throw output away.
const DEVICES: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum WriteBarrier {
    /// Every other folder is mounted read-only. This needs a mount namespace, and Linux 5.12.
    ReadOnlyMounts,
    /// Landlock refuses writes, and leaves modes, owners and times to the supervisor.
    Landlock,
}

/// A barrier around some folders, prepared so that enforcing it allocates nothing.
pub(super) enum WriteRules {
    Mounts(Vec<CString>),
    Landlock(OwnedFd),
}

impl WriteRules {
    pub fn new(barrier: WriteBarrier, own_folders: &[PathBuf]) -> Result<Self> {
        let failed = "cannot create the sandbox";
        match barrier {
            WriteBarrier::ReadOnlyMounts => {
                let paths =
                    own_folders.iter().map(|folder| CString::new(folder.as_os_str().as_bytes()));
                paths.collect::<Result<_, _>>().map(Self::Mounts).context(failed)
            }
            WriteBarrier::Landlock => {
                let ruleset = ruleset(own_folders).context(failed)?;
                ruleset.map(Self::Landlock).ok_or_else(|| Error::new("the kernel has no Landlock"))
            }
        }
    }

    /// Binds the calling process and all that it starts.
    pub fn enforce(&self) -> io::Result<()> {
        match self {
            Self::Mounts(own_folders) => mount_read_only_except(own_folders),
            Self::Landlock(ruleset) => {
                nix::sys::prctl::set_no_new_privs()?;
                // SAFETY: the call takes a descriptor and flags, and no pointer.
                let status = unsafe {
                    libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0)
                };
                Ok(Errno::result(status).map(drop)?)
            }
        }
    }
}

/// An older kernel gets those of the rights that it knows. `None` if it has no Landlock at all.
fn ruleset(own_folders: &[PathBuf]) -> Result<Option<OwnedFd>, RulesetError> {
    let writing = AccessFs::from_write(ABI::V3);
    let ruleset = Ruleset::default()
        .handle_access(writing)?
        .create()?
        .add_rules(path_beneath_rules(own_folders, writing))?
        .add_rules(path_beneath_rules(DEVICES, writing))?;
    Ok(ruleset.into())
}

fn mount_read_only_except(own_folders: &[CString]) -> io::Result<()> {
    let none = None::<&CStr>;
    // A disk that is mounted later would otherwise appear here too, and be writable.
    mount(none, c"/", none, MsFlags::MS_REC | MsFlags::MS_PRIVATE, none)?;
    for folder in own_folders {
        mount(
            Some(folder.as_c_str()),
            folder.as_c_str(),
            none,
            MsFlags::MS_BIND | MsFlags::MS_REC,
            none,
        )?;
    }
    change_mounts(c"/", libc::MOUNT_ATTR_RDONLY, 0)?;
    for folder in own_folders {
        change_mounts(folder, 0, libc::MOUNT_ATTR_RDONLY)?;
    }
    // The working folder was entered before the mounts, and so lies beneath them.
    let mut path = [0; libc::PATH_MAX as usize];
    // SAFETY: `getcwd` writes at most the given length, with the zero that `chdir` needs.
    if unsafe {
        libc::getcwd(path.as_mut_ptr(), path.len()).is_null() || libc::chdir(path.as_ptr()) != 0
    } {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Sets and clears attributes of the mount at this path, and of all below it.
fn change_mounts(path: &CStr, attr_set: u64, attr_clr: u64) -> nix::Result<()> {
    let change = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    // SAFETY: the kernel only reads the path, and as much of the structure as it is told.
    let status = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            libc::AT_RECURSIVE,
            &change,
            size_of_val(&change),
        )
    };
    Errno::result(status).map(drop)
}
