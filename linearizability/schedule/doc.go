// Package schedule decides which goroutine of a synctest bubble runs next. It is the
// engine of the command sluice test, and may change in any release.
//
// That command builds a program with a point before and after each synchronising
// operation: see package rewrite. A [Scheduler] lets one goroutine go at a time.
// What that does up to its next point is one step, and a [Strategy] chooses the steps.
//
//	s := schedule.Start(schedule.Config{Strategy: schedule.Sample(random), Wait: synctest.Wait})
//	defer s.Stop()
//	s.Go(0, producer)
//	s.Go(0, consumer)
//	s.Rest(schedule.Rest{Patience: 10 * time.Second})
//
// [Scheduler.Test] runs the body of an ordinary synctest test instead.
//
// The operations themselves are Go's own, so every schedule is one that Go allows.
// A goroutine is in one of these states:
//
//   - running: only one is;
//   - runnable: it has stopped at a point, and can go on;
//   - blocked: it waits in an operation, or has stopped before a lock that is held;
//   - spinning: it passes the same points again and again, and gets nowhere.
//
// The operations that the standard library makes for its own ends are silent. They
// offer no choice, since some of them depend on caches, and a schedule would then not
// repeat. But the scheduler knows of every lock, so a goroutine may stop with any held.
package schedule
