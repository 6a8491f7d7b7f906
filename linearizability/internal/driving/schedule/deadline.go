package schedule

import "time"

// Deadline tells the scheduler that a context of the calling thread's ends at the
// given time, so that it can make that a step among the others.
func Deadline(at time.Time) { point(opTimer, "the call's start", at, 0) }
