//! The ways in which a provider call can be made to go wrong.

crate::words! {
    /// How a call goes wrong.
    FaultKind {
        /// The provider does nothing, and the engine gets an error.
        Error = "error",
        /// The provider does the work, and the engine gets its answer with an error.
        Partial = "partial",
        /// The provider does the work, and the engine gets only an error.
        LostResponse = "lost-response",
        /// The engine gets SIGINT during the call.
        Interrupt = "interrupt",
        /// The provider does the work, and the engine gets SIGKILL before the answer.
        Kill = "kill",
    }
}
