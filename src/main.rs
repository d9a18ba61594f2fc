fn main() -> std::process::ExitCode {
    schedlab::main()
}
