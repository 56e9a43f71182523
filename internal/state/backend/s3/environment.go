package s3

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

// environment holds the SDK's variables that bear on the services which Loam calls.
// AWS_MAX_ATTEMPTS is not among them, since max_retries always has a value.
type environment struct {
	AccessKey    string `env:"AWS_ACCESS_KEY_ID,AWS_ACCESS_KEY"`
	SecretKey    string `env:"AWS_SECRET_ACCESS_KEY,AWS_SECRET_KEY"`
	SessionToken string `env:"AWS_SESSION_TOKEN"`
	AccountID    string `env:"AWS_ACCOUNT_ID"`

	Profile         string `env:"AWS_PROFILE"`
	DefaultProfile  string `env:"AWS_DEFAULT_PROFILE"`
	ConfigFile      string `env:"AWS_CONFIG_FILE"`
	CredentialsFile string `env:"AWS_SHARED_CREDENTIALS_FILE"`
	LoginCache      string `env:"AWS_LOGIN_CACHE_DIRECTORY"`
	FilePermissions string `env:"AWS_RESTRICT_FILE_PERMISSIONS"`

	WebTokenFile string `env:"AWS_WEB_IDENTITY_TOKEN_FILE"`
	Role         string `env:"AWS_ROLE_ARN"`
	RoleSession  string `env:"AWS_ROLE_SESSION_NAME"`

	ContainerPath      string `env:"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"`
	ContainerURL       string `env:"AWS_CONTAINER_CREDENTIALS_FULL_URI"`
	ContainerToken     string `env:"AWS_CONTAINER_AUTHORIZATION_TOKEN"`
	ContainerTokenFile string `env:"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"`

	NoMetadata   string `env:"AWS_EC2_METADATA_DISABLED"` // the SDK takes any other word for "false"
	NoMetadataV1 *bool  `env:"AWS_EC2_METADATA_V1_DISABLED"`
	MetadataMode string `env:"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"`

	Region              string `env:"AWS_REGION,AWS_DEFAULT_REGION"`
	Endpoint            string `env:"AWS_ENDPOINT_URL"`
	IgnoreEndpoints     *bool  `env:"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"`
	DualStack           *bool  `env:"AWS_USE_DUALSTACK_ENDPOINT"`
	FIPS                *bool  `env:"AWS_USE_FIPS_ENDPOINT"`
	Discovery           string `env:"AWS_ENABLE_ENDPOINT_DISCOVERY"`
	AccountEndpoints    string `env:"AWS_ACCOUNT_ID_ENDPOINT_MODE"`
	ARNRegion           *bool  `env:"AWS_S3_USE_ARN_REGION"`
	NoMultiRegionPoints *bool  `env:"AWS_S3_DISABLE_MULTIREGION_ACCESS_POINTS"`
	NoExpressSessions   *bool  `env:"AWS_S3_DISABLE_EXPRESS_SESSION_AUTH"`
	CABundle            string `env:"AWS_CA_BUNDLE"`

	RetryMode         string `env:"AWS_RETRY_MODE"`
	DefaultsMode      string `env:"AWS_DEFAULTS_MODE"`
	Runtime           string `env:"AWS_EXECUTION_ENV"`
	AppID             string `env:"AWS_SDK_UA_APP_ID"`
	NoSkewCorrection  *bool  `env:"AWS_DISABLE_CLOCK_SKEW_CORRECTION"`
	RequestChecksums  string `env:"AWS_REQUEST_CHECKSUM_CALCULATION"`
	ResponseChecksums string `env:"AWS_RESPONSE_CHECKSUM_VALIDATION"`
	AuthSchemes       string `env:"AWS_AUTH_SCHEME_PREFERENCE"`
}

func (e *environment) keys() aws.Credentials {
	return aws.Credentials{AccessKeyID: e.AccessKey, SecretAccessKey: e.SecretKey, SessionToken: e.SessionToken, AccountID: e.AccountID}
}

// choices holds the variables that name one of a few values. Each is zero where its variable is not set.
type choices struct {
	metadataMode      imds.EndpointModeState
	discovery         aws.EndpointDiscoveryEnableState
	accountEndpoints  aws.AccountIDEndpointMode
	retryMode         aws.RetryMode
	defaultsMode      aws.DefaultsMode
	requestChecksums  aws.RequestChecksumCalculation
	responseChecksums aws.ResponseChecksumValidation
	filePermissions   aws.RestrictFilePermissions
}

func (e *environment) choices() (c choices, err error) {
	c.metadataMode = choose(&err, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", e.MetadataMode, map[string]imds.EndpointModeState{
		"ipv4": imds.EndpointModeStateIPv4, "ipv6": imds.EndpointModeStateIPv6,
	})
	c.discovery = choose(&err, "AWS_ENABLE_ENDPOINT_DISCOVERY", e.Discovery, map[string]aws.EndpointDiscoveryEnableState{
		"true": aws.EndpointDiscoveryEnabled, "false": aws.EndpointDiscoveryDisabled, "auto": aws.EndpointDiscoveryAuto,
	})
	c.requestChecksums = choose(&err, "AWS_REQUEST_CHECKSUM_CALCULATION", e.RequestChecksums, map[string]aws.RequestChecksumCalculation{
		"when_supported": aws.RequestChecksumCalculationWhenSupported, "when_required": aws.RequestChecksumCalculationWhenRequired,
	})
	c.responseChecksums = choose(&err, "AWS_RESPONSE_CHECKSUM_VALIDATION", e.ResponseChecksums, map[string]aws.ResponseChecksumValidation{
		"when_supported": aws.ResponseChecksumValidationWhenSupported, "when_required": aws.ResponseChecksumValidationWhenRequired,
	})
	c.filePermissions = choose(&err, "AWS_RESTRICT_FILE_PERMISSIONS", e.FilePermissions, map[string]aws.RestrictFilePermissions{
		"user_read_write": aws.RestrictFilePermissionsUserReadWrite, "unrestricted": aws.RestrictFilePermissionsUnrestricted,
	})
	c.accountEndpoints = choose(&err, "AWS_ACCOUNT_ID_ENDPOINT_MODE", e.AccountEndpoints,
		byName[aws.AccountIDEndpointMode](aws.AccountIDEndpointModePreferred, aws.AccountIDEndpointModeRequired,
			aws.AccountIDEndpointModeDisabled))
	c.retryMode = choose(&err, "AWS_RETRY_MODE", e.RetryMode, byName(aws.RetryModeStandard, aws.RetryModeAdaptive))
	c.defaultsMode = choose(&err, "AWS_DEFAULTS_MODE", e.DefaultsMode, byName(aws.DefaultsModeAuto, aws.DefaultsModeCrossRegion,
		aws.DefaultsModeInRegion, aws.DefaultsModeLegacy, aws.DefaultsModeMobile, aws.DefaultsModeStandard))
	return c, err
}

func choose[T any](failure *error, variable, text string, values map[string]T) T {
	value, found := values[strings.ToLower(text)]
	if !found && text != "" {
		*failure = fmt.Errorf("%s must be one of %q", variable, slices.Sorted(maps.Keys(values)))
	}
	return value
}

func byName[T ~string](values ...T) map[string]T {
	named := map[string]T{}
	for _, value := range values {
		named[string(value)] = value
	}
	return named
}
