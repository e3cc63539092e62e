//! The processes of one command, as a job object. None can leave it, and all end when its handle
//! closes, however we die.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::{io, ptr};

use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
};

const MOST_MEMBERS: usize = 1024;

// The standard library does not hand out the first thread, which `ResumeThread` would need.
#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

#[derive(Debug)]
pub struct ProcessTree(OwnedHandle);

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room.
#[repr(C)]
struct Members {
    assigned: u32,
    listed: u32,
    ids: [usize; MOST_MEMBERS],
}

impl ProcessTree {
    pub fn spawn(command: &mut Command, _is_guarded: bool) -> io::Result<(Child, Self)> {
        let job = Self::new()?;
        // It starts nothing before it is in the job, and Ctrl-C reaches only us.
        let mut child =
            command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP).spawn()?;

        let process = child.as_raw_handle();
        // SAFETY: both handles are open.
        let has_started = unsafe {
            AssignProcessToJobObject(job.handle(), process) != 0 && NtResumeProcess(process) >= 0
        };
        if !has_started {
            let error = io::Error::last_os_error();
            let _ = child.kill();
            return Err(error);
        }
        Ok((child, job))
    }

    fn new() -> io::Result<Self> {
        // SAFETY: the call gives a new handle or null.
        let handle =
            unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = Self(handle.try_into().map_err(|_| io::Error::last_os_error())?);

        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);

        // SAFETY: the structure is the one for this class, and has this size.
        match unsafe {
            SetInformationJobObject(job.handle(), class, ptr::from_ref(&limits).cast(), size)
        } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(job),
        }
    }

    /// The job's own limit would make allocations fail, which a test would take for another crash.
    pub fn holds_more_than(&mut self, bytes: u64) -> bool {
        self.members().into_iter().filter_map(working_set).sum::<u64>() > bytes
    }

    /// Windows has no request that every program understands.
    pub fn terminate(&mut self) {
        self.kill();
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.handle(), 1) };
    }

    pub fn is_running(&self) -> bool {
        !self.members().is_empty()
    }

    fn members(&self) -> Vec<u32> {
        let mut members = Members { assigned: 0, listed: 0, ids: [0; MOST_MEMBERS] };
        let (list, size) = (ptr::from_mut(&mut members).cast(), size_of::<Members>() as u32);
        // SAFETY: the structure is the one for this class, and has this size.
        unsafe {
            QueryInformationJobObject(
                self.handle(),
                JobObjectBasicProcessIdList,
                list,
                size,
                ptr::null_mut(),
            )
        };

        members.ids.iter().take(members.listed as usize).map(|&id| id as u32).collect()
    }

    fn handle(&self) -> HANDLE {
        self.0.as_raw_handle()
    }
}

fn working_set(process_id: u32) -> Option<u64> {
    // SAFETY: the call gives a new handle or null.
    let process = unsafe {
        HandleOrNull::from_raw_handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, process_id))
    };
    let process = OwnedHandle::try_from(process).ok()?;

    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the handle is open, and the structure has this size.
    let is_read =
        unsafe { K32GetProcessMemoryInfo(process.as_raw_handle(), &mut counters, size) != 0 };
    is_read.then_some(counters.WorkingSetSize as u64)
}
