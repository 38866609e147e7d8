//! Runs clang's jobs in its place, with our back end.
//!
//! Nothing is shown before the end. After a failure clang starts again on its own, and would
//! say everything a second time.

use super::{
    Settings,
    device::DeviceJob,
    listing::{Job, Listing},
    supervisor::Supervisor,
};
use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, Seek},
    path::Path,
    process::{Command, ExitStatus},
};

/// In LLVM's warning of a call to a function that has the attribute `warning`.
const MARKED_CALL: &str = "dontcall-warn";

pub(super) struct Runner<'a> {
    pub supervisor: &'a mut Supervisor,
    pub settings: &'a Settings,
    /// Where the jobs run.
    pub folder: &'a Path,
    /// A copy of standard input, if a job reads that.
    pub stdin: Option<&'a File>,
    /// For `-v`.
    pub echo: bool,
    /// For standard error.
    pub messages: Vec<u8>,
}

impl Runner<'_> {
    /// The error says why clang has to run after all.
    pub fn run(&mut self, listing: &Listing) -> Result<(), String> {
        if self.echo {
            self.messages.extend(&listing.banner);
        }
        self.messages.extend(&listing.messages);
        let bitcode = self.supervisor.folder().join("device.bc");
        for job in &listing.jobs {
            if self.echo {
                self.messages.extend(job.echo());
            }
            let device = DeviceJob::of(job);
            let front_end = device.as_ref().map(|device| device.front_end(&bitcode));
            let said_before = self.messages.len();
            let (status, said) = self.run_job(front_end.as_ref().unwrap_or(job))?;
            self.messages.extend(&said);

            if !status.success() {
                let said = String::from_utf8_lossy(&said);
                return Err(format!("{} failed ({status}):\n{said}", job.name()));
            }
            let Some(device) = device else { continue };
            let mut remarks = self.make_ptx(&device, &bitcode, listing)?;
            if remarks.iter().any(|line| line.contains(MARKED_CALL)) {
                // Only clang can give that warning its place in the source, and obey -Werror.
                let (status, said) = self.run_job(&device.writing_to(&bitcode))?;
                if !status.success() {
                    return Err(String::from_utf8_lossy(&said).into());
                }
                self.messages.splice(said_before.., said);
                remarks.retain(|line| !line.contains(MARKED_CALL));
            }
            self.messages.extend(remarks.concat().bytes());
        }
        Ok(())
    }

    fn run_job(&mut self, job: &Job) -> Result<(ExitStatus, Vec<u8>), String> {
        let mut command = job.command();
        command.current_dir(self.folder);
        if let Some(mut stdin) = self.stdin {
            let copy = stdin.rewind().and_then(|()| stdin.try_clone());
            command.stdin(copy.map_err(|error| error.to_string())?);
        }
        self.capture(command, &job.name())
    }

    /// Returns the lines to show. LLVM's options hold for a whole process, and LLVM may crash, so this is a child too.
    fn make_ptx(
        &mut self,
        device: &DeviceJob,
        bitcode: &Path,
        listing: &Listing,
    ) -> Result<Vec<String>, String> {
        let flags = [device.back_end_flags(), self.settings.flags.clone()].concat();
        if let Some(folder) = &self.settings.keep
            && let Err(error) = keep(bitcode, &flags, &folder.join(device.file_name()))
        {
            let folder = folder.display();
            let warning = format!("ptxsat: warning: cannot keep a module in {folder}: {error}\n");
            self.messages.extend(warning.bytes());
        }
        let program = env::current_exe().map_err(|error| format!("cannot find ptxsat: {error}"))?;
        let mut command = Command::new(program);
        command.arg(bitcode).args(&flags).arg("--in-build");
        // `--best-of` should ask the ptxas that will make the machine code.
        if env::var_os("PTXAS").is_none_or(|chosen| chosen.is_empty()) {
            let ptxas = listing.jobs.iter().find(|job| job.name() == "ptxas");
            command.envs(ptxas.map(|job| ("PTXAS", &job.0[0])));
        }
        let output =
            if device.output == "-" { "-".into() } else { self.folder.join(device.output) };
        command.arg(OsString::from_iter(["--output=".as_ref(), output.as_os_str()]));
        let (status, said) = self.capture(command, "ptxsat")?;
        let (said, name) = (String::from_utf8_lossy(&said), device.describe());
        let said = said.replace(&format!("{}: ", bitcode.display()), "");
        if !status.success() {
            return Err(format!("ptxsat failed on {name} ({status}):\n{said}"));
        }
        let show = |line: &str| match line.strip_prefix("warning: ") {
            Some(_) if !device.wants_warnings() => None,
            Some(warning) => Some(format!("ptxsat: warning: {name}: {warning}\n")),
            None => Some(format!("{line}\n")),
        };
        Ok(said.lines().filter_map(show).collect())
    }

    fn capture(&mut self, command: Command, name: &str) -> Result<(ExitStatus, Vec<u8>), String> {
        let captured = self.supervisor.capture(command, Command::stderr);
        captured.map_err(|error| format!("cannot run {name}: {error}"))
    }
}

fn keep(bitcode: &Path, flags: &[String], stem: &Path) -> io::Result<()> {
    stem.parent().map_or(Ok(()), fs::create_dir_all)?;
    let named = |extension: &str| OsString::from_iter([stem.as_os_str(), extension.as_ref()]);
    fs::copy(bitcode, named(".bc"))?;
    let line = shlex::try_join(flags.iter().map(String::as_str)).map_err(io::Error::other)?;
    fs::write(named(".flags"), line + "\n")
}
