package status_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec/status"
)

func TestCodesHaveTheirCanonicalNamesAndNumbers(t *testing.T) {
	names := strings.Fields(`OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND
		ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE
		UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED`)
	for number, code := range []status.Code{
		status.OK, status.Cancelled, status.Unknown, status.InvalidArgument, status.DeadlineExceeded, status.NotFound,
		status.AlreadyExists, status.PermissionDenied, status.ResourceExhausted, status.FailedPrecondition, status.Aborted,
		status.OutOfRange, status.Unimplemented, status.Internal, status.Unavailable, status.DataLoss, status.Unauthenticated,
	} {
		parsed, err := status.ParseCode(names[number])
		if int(code) != number || code.String() != names[number] || parsed != code || err != nil {
			t.Errorf("code %d is %d, named %s; %s parses as %d, %v", number, code, code, names[number], parsed, err)
		}
	}
	for _, name := range []string{"", "CANCELED", "cancelled", "1", status.Code(17).String(), status.Code(-1).String()} {
		if _, err := status.ParseCode(name); err == nil {
			t.Errorf("ParseCode(%q) succeeds", name)
		}
	}
}

func TestCodeOf(t *testing.T) {
	inner := status.Errorf(status.NotFound, "inner")
	for _, test := range []struct {
		err  error
		want status.Code
	}{
		{nil, status.OK},
		{io.EOF, status.Unknown},
		{status.Aborted, status.Aborted},
		{fmt.Errorf("wrapped: %w", inner), status.NotFound},
		{errors.Join(io.EOF, status.DataLoss), status.DataLoss},
		{status.Errorf(status.Internal, "the outer code wins: %w", inner), status.Internal},
		{context.Canceled, status.Cancelled},
		{fmt.Errorf("late: %w", context.DeadlineExceeded), status.Cancelled},
		{status.OK, status.Unknown},
		{&status.Error{Message: "its code was forgotten"}, status.Unknown},
	} {
		if got := status.CodeOf(test.err); got != test.want {
			t.Errorf("CodeOf(%v) = %v, want %v", test.err, got, test.want)
		}
	}
}

func TestErrorMatchesItsCodeAndEveryCause(t *testing.T) {
	err := status.Errorf(status.Cancelled, "%w, then %w", context.DeadlineExceeded, io.EOF)
	for target, want := range map[error]bool{
		status.Cancelled: true, context.DeadlineExceeded: true, io.EOF: true,
		status.DeadlineExceeded: false, status.OK: false, context.Canceled: false,
	} {
		if got := errors.Is(err, target); got != want {
			t.Errorf("errors.Is(%v, %v) = %t", err, target, got)
		}
	}
}

func TestErrorWithoutAMessageGivesItsCode(t *testing.T) {
	if got := (&status.Error{Code: status.OutOfRange}).Error(); got != "OUT_OF_RANGE" {
		t.Errorf("got %q", got)
	}
}

func ExampleErrorf() {
	err := status.Errorf(status.Cancelled, "gave up: %w", context.DeadlineExceeded)
	fmt.Println(err)
	fmt.Println(errors.Is(err, status.Cancelled), errors.Is(err, context.DeadlineExceeded))
	if e, ok := errors.AsType[*status.Error](err); ok {
		fmt.Println(e.Code)
	}
	// Output:
	// gave up: context deadline exceeded
	// true true
	// CANCELLED
}

func ExampleCodeOf() {
	fmt.Println(status.CodeOf(nil), status.CodeOf(context.Canceled), status.CodeOf(io.EOF))
	// Output: OK CANCELLED UNKNOWN
}
