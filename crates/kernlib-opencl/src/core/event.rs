//! Events, each of which runs its command when those that it waits for have ended.

use super::context::Context;
use super::device::now;
use super::object::{Class, Object, Ref};
use super::queue::Queue;
use super::{lock, threads};
use crate::{Result, ensure};
use opencl_sys::*;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, thread};

/// What a command does.
pub type Work = Box<dyn FnOnce() -> Result<()> + Send>;

/// Gets the status that it waited for, or an error.
type Callback = Box<dyn FnOnce(cl_int) + Send>;

/// How long a thread looks for the end of a command before it sleeps. To be woken would take about as long.
const PATIENCE: Duration = Duration::from_micros(50);

pub struct Event {
    pub context: Ref<Context>,
    /// A user's event has none.
    pub queue: Option<Ref<Queue>>,
    pub kind: cl_command_type,
    /// It only falls, and only while `state` is locked.
    status: AtomicI32,
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    work: Option<Work>,
    /// The events that it still waits for, and one more until it is [started](Object::start).
    awaited: usize,
    /// The events that wait for it, and whether each fails if it does.
    followers: Vec<(Ref<Event>, bool)>,
    callbacks: Vec<(cl_int, Callback)>,
    /// When it reached each status.
    times: [u64; 4],
    has_sleepers: bool,
}

impl Class for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    /// One that the program ends.
    pub fn for_user(context: Ref<Context>) -> Ref<Self> {
        let (status, state, ended) = (CL_SUBMITTED.into(), Mutex::default(), Condvar::new());
        Object::new(Self { context, queue: None, kind: CL_COMMAND_USER, status, state, ended })
    }

    pub fn for_command(queue: &Ref<Queue>, kind: cl_command_type, work: Work) -> Ref<Self> {
        let state = Mutex::new(State { work: Some(work), awaited: 1, times: [now(); 4], ..State::default() });
        let (context, queue) = (queue.context.clone(), Some(queue.clone()));
        Object::new(Self { context, queue, kind, status: CL_QUEUED.into(), state, ended: Condvar::new() })
    }

    pub fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// When it reached `status`.
    pub fn time(&self, status: cl_int) -> u64 {
        lock(&self.state).times[status as usize]
    }

    /// Returns when it has ended, and fails if it did.
    pub fn wait(&self) -> Result<()> {
        let start = Instant::now();
        while !self.has_ended() && start.elapsed() < PATIENCE {
            thread::yield_now();
        }
        let mut state = lock(&self.state);
        while !self.has_ended() {
            state.has_sleepers = true;
            state = self.ended.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        ensure(self.status() == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    /// Has `callback` run once it has reached `status`, which may be at once.
    pub fn on(&self, status: cl_int, callback: Callback) {
        let mut state = lock(&self.state);
        match self.status() {
            reached if reached <= status => {
                drop(state);
                callback(if reached < 0 { reached } else { status });
            }
            _ => state.callbacks.push((status, callback)),
        }
    }

    /// Moves on to `status`, which is an error if it is negative. Fails if it has ended already.
    pub fn advance(&self, status: cl_int) -> Result<()> {
        let mut state = lock(&self.state);
        ensure(!self.has_ended(), CL_INVALID_OPERATION)?;
        state.times[status.max(CL_COMPLETE) as usize] = now();
        self.status.store(status, Ordering::Release);
        let due: Vec<_> = state.callbacks.extract_if(.., |(awaited, _)| status <= *awaited).collect();
        let followers = if self.has_ended() { mem::take(&mut state.followers) } else { Vec::new() };
        if self.has_ended() && state.has_sleepers {
            self.ended.notify_all();
        }
        drop(state);
        due.into_iter().for_each(|(awaited, callback)| callback(if status < 0 { status } else { awaited }));
        for (follower, shares_failure) in followers {
            if shares_failure && status < 0 {
                follower.doom();
            }
            follower.start(false);
        }
        Ok(())
    }

    fn doom(&self) {
        let work = lock(&self.state).work.take();
        drop(work);
    }

    fn run(&self) {
        _ = self.advance(CL_RUNNING);
        let work = lock(&self.state).work.take().ok_or(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        _ = self.advance(threads::catching(CL_OUT_OF_RESOURCES, || work?()).err().unwrap_or(CL_COMPLETE));
    }
}

impl Object<Event> {
    /// Makes it wait for `earlier`. Call this before [`start`](Self::start).
    pub fn follow(self: &Arc<Self>, earlier: &Event, shares_failure: bool) {
        let mut state = lock(&earlier.state);
        if !earlier.has_ended() {
            lock(&self.state).awaited += 1;
            state.followers.push((self.clone(), shares_failure));
        } else if shares_failure && earlier.status() < 0 {
            drop(state);
            self.doom();
        }
    }

    /// Takes away one thing that it waits for. After the last it runs, on this thread if it `may_run_here`.
    pub fn start(self: Arc<Self>, may_run_here: bool) {
        let mut state = lock(&self.state);
        state.awaited -= 1;
        if state.awaited > 0 {
            return;
        }
        drop(state);
        _ = self.advance(CL_SUBMITTED);
        match threads::pool() {
            Ok(pool) if !may_run_here => pool.spawn(move || self.run()),
            _ => self.run(),
        }
    }
}
