package driver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
)

// MSK is a login to Amazon MSK with IAM, which goes over OAUTHBEARER. It holds no secret: each
// process finds the credentials where AWS's own tools do.
type MSK struct {
	Region string
	// Profile and Role may be empty. Session and ExternalID go with a role.
	Profile, Role, Session, ExternalID string
}

// MSKError is a failure to sign a login.
type MSKError struct{ Err error }

func (e MSKError) Error() string { return fmt.Sprint("no AWS credentials to sign with: ", e.Err) }
func (e MSKError) Unwrap() error { return e.Err }

type mskToken struct {
	value   string
	expires time.Time
}

// mskTokens are shared by a process's many clients, since each new one may cost a call to AWS.
var (
	mskSigning sync.Mutex
	mskTokens  = map[MSK]mskToken{}
)

// Token is a signed login that is good for ten minutes at least.
func (m MSK) Token(ctx context.Context) (token string, expires time.Time, err error) {
	mskSigning.Lock()
	defer mskSigning.Unlock()
	if last := mskTokens[m]; time.Until(last.expires) > 10*time.Minute {
		return last.value, last.expires, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var millis int64
	switch {
	case m.Role != "":
		token, millis, err = signer.GenerateAuthTokenFromRoleWithExternalId(ctx, m.Region, m.Role, m.Session, m.ExternalID)
	case m.Profile != "":
		token, millis, err = signer.GenerateAuthTokenFromProfile(ctx, m.Region, m.Profile)
	default:
		token, millis, err = signer.GenerateAuthToken(ctx, m.Region)
	}
	if err != nil {
		return "", time.Time{}, MSKError{err}
	}
	mskTokens[m] = mskToken{token, time.UnixMilli(millis)}
	return token, mskTokens[m].expires, nil
}
