// Package schedule decides which goroutine of a synctest bubble runs next.
//
// sluice test builds a program with a point before and after each synchronising
// operation. A goroutine of a controlled bubble stops at each point. When
// synctest.Wait says that all have stopped or blocked, the [Scheduler] lets one
// go on. What it does up to its next point is one step, and a [Strategy] chooses
// the steps.
//
// The operations themselves are Go's own, so every schedule is one that Go
// allows, and code without points only makes the steps longer. Locks alone have
// a shadow, because a goroutine that waits for one keeps a bubble from being idle.
package schedule
