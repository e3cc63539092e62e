fn main() -> std::process::ExitCode {
    spv_reduce::run_command_line()
}
