package option

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Age is a flag such as 12h or 30d. It takes no m, which could be minutes or months.
type Age time.Duration

var (
	ageForm  = regexp.MustCompile(`^(\d{1,4}) ?([hdw])$`)
	ageUnits = map[string]time.Duration{"h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}
)

func (a *Age) String() string { return fmt.Sprint(int64(*a)) }

// Type names the value in the help.
func (a *Age) Type() string { return "AGE" }

// Set reads the flag.
func (a *Age) Set(text string) error {
	found := ageForm.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if found == nil {
		return errors.New("give up to 9999 hours, days or weeks, such as 12h, 30d or 2w")
	}
	n, err := strconv.Atoi(found[1])
	*a = Age(time.Duration(n) * ageUnits[found[2]])
	return err
}
