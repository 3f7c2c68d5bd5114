package properties

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"strings"

	"kafkalab/harness/internal/kafka/driver"
)

var mskHost = regexp.MustCompile(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?:\d+$`)

// regionOf is empty unless the brokers have MSK's own host names.
func regionOf(brokers []string) string {
	if found := mskHost.FindStringSubmatch(strings.ToLower(brokers[0])); found != nil {
		return found[1]
	}
	return ""
}

// msk reads the options of AWS's Java library. MSK takes OAUTHBEARER wherever it takes AWS_MSK_IAM, and librdkafka has only the first.
func (s *settings) msk(brokers []string) (*driver.SASL, error) {
	s.take("sasl.client.callback.handler.class")
	s.take("sasl.login.callback.handler.class")
	option := func(name string) string { return s.take(jaasOption + name).value }
	login := driver.MSK{
		Region:  cmp.Or(regionOf(brokers), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Profile: option("awsProfileName"), Role: option("awsRoleArn"), Session: option("awsRoleSessionName"), ExternalID: option("awsRoleExternalId"),
	}
	switch {
	case login.Region == "":
		return nil, errors.New("an IAM login is signed for the cluster's region, and the broker's name does not tell it; set AWS_REGION")
	case option("awsRoleAccessKeyId") != "":
		return nil, errors.New("the lab takes no AWS keys from sasl.jaas.config; put them in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead")
	case login.Profile != "" && login.Role != "":
		return nil, errors.New("sasl.jaas.config has both awsProfileName and awsRoleArn; keep one, and to assume the role from that profile, set AWS_PROFILE")
	}
	return &driver.SASL{Mechanism: driver.OAuthBearer, MSK: &login}, nil
}
