//! Runs one job on several threads, each with a worker of its own, such as a driver process.

use crate::STACK;

/// Runs `job` on every worker at once, and gives the results in the workers' order. A worker whose
/// thread cannot be started has no result.
pub(crate) fn on_each<Worker: Send, Output: Send>(
    workers: &mut [Worker],
    job: impl Fn(&mut Worker) -> Output + Sync,
) -> Vec<Output> {
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for worker in workers {
            let builder = std::thread::Builder::new().stack_size(STACK);
            threads.extend(builder.spawn_scoped(scope, || job(worker)));
        }
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
