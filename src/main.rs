fn main() -> std::process::ExitCode {
    ptxsat::cli::main()
}
