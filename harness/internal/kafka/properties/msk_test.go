package properties

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/kafka/driver"
)

func TestAnIAMLogin(t *testing.T) {
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_DEFAULT_REGION", "")
	const (
		provisioned = "b-1.demo.ab12cd.c2.kafka.eu-west-1.amazonaws.com:9098"
		serverless  = "boot-ab12cd.c1.kafka-serverless.us-east-2.amazonaws.com:9098"
		module      = "software.amazon.msk.auth.iam.IAMLoginModule required"
	)
	load := func(brokers, key, value string) (*driver.SASL, error) {
		connection, ignored, err := Load(Sources{Bootstrap: brokers, Settings: map[string]string{"security.protocol": "SASL_SSL", key: value}})
		require.Empty(t, ignored)
		return connection.SASL, err
	}
	for _, c := range []struct {
		brokers, key, value string
		want                driver.MSK
	}{
		{provisioned, "sasl.mechanism", "AWS_MSK_IAM", driver.MSK{Region: "eu-west-1"}},
		{serverless, "sasl.mechanisms", "OAUTHBEARER", driver.MSK{Region: "us-east-2"}},
		{serverless, "sasl.login.callback.handler.class", "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler", driver.MSK{Region: "us-east-2"}},
		{provisioned, "sasl.jaas.config", module + ` awsProfileName="lab";`, driver.MSK{Region: "eu-west-1", Profile: "lab"}},
		{provisioned, "sasl.jaas.config", module + ` awsRoleArn="arn:r" awsRoleSessionName=s;`, driver.MSK{Region: "eu-west-1", Role: "arn:r", Session: "s"}},
	} {
		login, err := load(c.brokers, c.key, c.value)
		require.NoError(t, err)
		require.Equal(t, &driver.SASL{Mechanism: driver.OAuthBearer, MSK: &c.want}, login)
	}

	_, err := load("kafka.internal:9098", "sasl.mechanism", "AWS_MSK_IAM")
	require.ErrorContains(t, err, "set AWS_REGION")
	t.Setenv("AWS_REGION", "ap-south-1")
	login, err := load("kafka.internal:9098", "sasl.mechanism", "AWS_MSK_IAM")
	require.NoError(t, err)
	require.Equal(t, "ap-south-1", login.MSK.Region)
}
