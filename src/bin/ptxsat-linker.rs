#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    ptxsat::cli::linker_main()
}
