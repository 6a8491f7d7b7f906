// Package realqueues holds public Go queues to their contracts. It imports them by
// version, and the script verdicts lists what each test must find. The tests that
// find a bug, and so fail, are in the modules below, or built only with the tag "bugs".
package realqueues
