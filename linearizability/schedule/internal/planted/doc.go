// Package planted is a corpus of ordinary testing/synctest tests, each of a
// small component with one bug that only some goroutine schedules reach. The
// -bugs flag switches the bugs on; without it, every schedule passes.
package planted
