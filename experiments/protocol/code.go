package protocol

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// code is an error code, which prints with its name.
type code int16

const none code = 0

func is(err *kerr.Error) code { return code(err.Code) }

func (c code) isAny(errs ...*kerr.Error) bool {
	return slices.ContainsFunc(errs, func(err *kerr.Error) bool { return c == is(err) })
}

func (c code) isRetriable() bool { return kerr.IsRetriable(kerr.ErrorForCode(int16(c))) }

func (c code) String() string {
	switch err := kerr.TypedErrorForCode(int16(c)); {
	case c == none:
		return "no error"
	case is(err) == c:
		return fmt.Sprintf("%s (%d)", err.Message, c)
	default:
		return fmt.Sprintf("error %d", c)
	}
}

// firstError looks through a whole answer, since each API keeps its errors in other places.
func firstError(v reflect.Value) (found code) {
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Struct:
		if field := v.FieldByName("ErrorCode"); field.IsValid() {
			found = code(field.Int())
		}
		for i := 0; found == none && i < v.NumField(); i++ {
			found = firstError(v.Field(i))
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		for i := 0; found == none && i < v.Len(); i++ {
			found = firstError(v.Index(i))
		}
	}
	return found
}
