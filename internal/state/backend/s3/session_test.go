//go:build unix

package s3

import (
	"crypto/sha1"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"loam/internal/host"
	"loam/internal/test/backendtest"
	"loam/internal/test/backendtest/servers"
)

func signer(r *http.Request) string {
	return strings.TrimPrefix(regexp.MustCompile(`Credential=[^/]*`).FindString(r.Header.Get("Authorization")), "Credential=")
}

// issuer stands for every service that hands out keys. Each key's ID tells what was shown for it.
func issuer(w http.ResponseWriter, r *http.Request) {
	const forEver = "2999-01-01T00:00:00Z"
	const asJSON = `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": "s", "Token": "t", "Expiration": "` + forEver + `"}`
	switch action := r.FormValue("Action"); {
	case action != "":
		id := action + "-" + r.FormValue("RoleArn") + "-" + signer(r) + r.FormValue("WebIdentityToken") + r.FormValue("ExternalId")
		fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s-%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"+
			"<SessionToken>t</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>",
			action, id, r.FormValue("DurationSeconds"), forEver)
	case r.URL.Path == "/federation/credentials":
		fmt.Fprintf(w, `{"roleCredentials": {"accessKeyId": "sso-%s", "secretAccessKey": "s", "expiration": 99999999999999}}`,
			r.Header.Get("X-Amz-Sso_bearer_token"))
	case r.URL.Path == "/container":
		fmt.Fprintf(w, asJSON, "container-"+r.Header.Get("Authorization"))
	case strings.HasSuffix(r.URL.Path, "/security-credentials/role"):
		fmt.Fprintf(w, asJSON, "instance")
	default: // the metadata service's token, and its list of roles
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
		fmt.Fprint(w, "role")
	}
}

const profiles = `
[default]
region = default-1
[profile keys]
region = keys-1
use_fips_endpoint = true
retry_mode = adaptive
request_checksum_calculation = when_required
endpoint_url = http://profile.test
[profile services]
aws_access_key_id = SERVICES
aws_secret_access_key = s
endpoint_url = http://profile.test
services = own
[services own]
s3 =
  endpoint_url = http://services.test
[profile role]
role_arn = role
source_profile = keys
external_id = x
duration_seconds = 3600
[profile chain]
role_arn = chain
source_profile = role
[profile named]
role_arn = named
credential_source = EcsContainer
[profile web]
role_arn = web
web_identity_token_file = token
[profile mfa]
role_arn = mfa
source_profile = keys
mfa_serial = 1
[profile program]
credential_process = ./program
[profile sso]
sso_session = team
sso_account_id = 1
sso_role_name = r
[sso-session team]
sso_region = sso-1
sso_start_url = https://start.test
[profile old]
sso_region = sso-1
sso_start_url = https://start.test
sso_account_id = 1
sso_role_name = r
[profile login]
login_session = me
`

func awsHome(t *testing.T) string {
	cached := func(key string) string { return fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte(key))) }
	return backendtest.Folder(t, map[string]string{
		".aws/config":      profiles,
		".aws/credentials": "[keys]\naws_access_key_id = KEYS\naws_secret_access_key = s\n",
		"other":            "[default]\naws_access_key_id = OTHER\naws_secret_access_key = s\n",
		"broken":           "[default]\nrole_arn = r\nsource_profile = absent\n",
		"token":            "filed",
		"program":          "#!/bin/sh\n" + `echo '{"Version": 1, "AccessKeyId": "program-'$WHO'", "SecretAccessKey": "s"}'`,

		cached("team"):               `{"accessToken": "team", "expiresAt": "2999-01-01T00:00:00Z"}`,
		cached("https://start.test"): `{"accessToken": "old", "expiresAt": "2999-01-01T00:00:00Z"}`,
		"logins/2744ccd10c7533bd736ad890f9dd5cab2adb27b07d500b9493f29cdc420cb2e0.json": `{"accessToken": {"accessKeyId": "LOGIN",
			"secretAccessKey": "s", "sessionToken": "t", "accountId": "1", "expiresAt": "2999-01-01T00:00:00Z"},
			"tokenType": "t", "refreshToken": "r", "identityToken": "i", "clientId": "c", "dpopKey": "k"}`,
	})
}

// poison spoils each variable that a session reads, and those that the SDK's clients look at.
func poison(t *testing.T) {
	names := []string{"HOME", "WHO", "AWS_ENDPOINT_URL_S3", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_MAX_ATTEMPTS"}
	for field := range reflect.TypeFor[environment]().Fields() {
		names = append(names, strings.Split(field.Tag.Get("env"), ",")...)
	}
	backendtest.Poison(t, names...)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
}

// outcome says who would call, where and how.
func outcome(t *testing.T, storage, tables aws.Config, err error) string {
	var keys aws.Credentials
	if err == nil {
		keys, err = storage.Credentials.Retrieve(t.Context())
	}
	if err != nil {
		t.Log(err)
		return "refused"
	}
	o, d := s3.NewFromConfig(storage).Options(), dynamodb.NewFromConfig(tables).Options()
	return fmt.Sprintln(keys.AccessKeyID, keys.SessionToken, keys.AccountID, o.Region, aws.ToString(o.BaseEndpoint),
		aws.ToString(d.BaseEndpoint), o.EndpointOptions.UseFIPSEndpoint, o.EndpointOptions.UseDualStackEndpoint, o.RetryMode,
		o.DefaultsMode, o.RequestChecksumCalculation, o.ResponseChecksumValidation, o.UseARNRegion, o.DisableMultiRegionAccessPoints,
		aws.ToBool(o.DisableS3ExpressSessionAuth), o.AppID, o.DisableClockSkewCorrection, o.AuthSchemePreference,
		d.AccountIDEndpointMode, d.EndpointDiscovery.EnableEndpointDiscovery)
}

// The SDK, with the host's folder and environment given to the process, decides what is right.
func TestAHostGetsWhatTheSDKGivesAProcess(t *testing.T) {
	server, home := httptest.NewServer(http.HandlerFunc(issuer)), awsHome(t)
	defer server.Close()
	const keys = "AWS_ACCESS_KEY_ID=ENV AWS_SECRET_ACCESS_KEY=s "
	container := "AWS_CONTAINER_CREDENTIALS_FULL_URI=" + server.URL + "/container AWS_CONTAINER_AUTHORIZATION_TOKEN=given "
	for _, c := range []struct{ want, profile, env string }{
		{"instance", "", ""},
		{"refused", "", "AWS_EC2_METADATA_DISABLED=TRUE"},
		{"ENV t 1 region-1", "", keys + "AWS_SESSION_TOKEN=t AWS_ACCOUNT_ID=1 AWS_REGION=region-1 AWS_PROFILE=keys"},
		{"OLD", "", "AWS_ACCESS_KEY=OLD AWS_SECRET_KEY=s AWS_DEFAULT_PROFILE=absent"},
		{"KEYS   keys-1", "keys", keys + "AWS_PROFILE=role AWS_DEFAULT_REGION="},
		{"KEYS", "", "AWS_DEFAULT_PROFILE=keys AWS_ACCESS_KEY_ID=half AWS_USE_FIPS_ENDPOINT=false AWS_RETRY_MODE=standard"},
		{"OTHER", "", "AWS_SHARED_CREDENTIALS_FILE=other AWS_CONFIG_FILE=absent"},
		{"refused", "", keys + "AWS_PROFILE=absent"},
		{"refused", "", "AWS_CONFIG_FILE=broken"},
		{"refused", "mfa", ""},
		{"AssumeRole-role-KEYSx-3600", "role", ""},
		{"AssumeRole-chain-AssumeRole-role-KEYSx-3600", "", "AWS_PROFILE=chain"},
		{"AssumeRole-named-container-given", "named", container},
		{"refused", "named", ""},
		{"AssumeRoleWithWebIdentity-web-filed", "web", ""},
		{"AssumeRoleWithWebIdentity-env-filed", "", "AWS_WEB_IDENTITY_TOKEN_FILE=token AWS_ROLE_ARN=env AWS_PROFILE=services"},
		{"refused", "", "AWS_WEB_IDENTITY_TOKEN_FILE=token"},
		{"program-host", "program", "WHO=host"},
		{"sso-team", "sso", ""},
		{"sso-old", "old", ""},
		{"LOGIN", "login", "AWS_LOGIN_CACHE_DIRECTORY=logins"},
		{"container-filed", "", container + "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=token"},
		{"SERVICES   fallback-1 http://services.test http://profile.test", "services", ""},
		{"SERVICES   fallback-1 http://all.test http://all.test", "services", "AWS_ENDPOINT_URL=http://all.test"},
		{"SERVICES   fallback-1 http://s3.test", "services", "AWS_ENDPOINT_URL=http://all.test AWS_ENDPOINT_URL_S3=http://s3.test"},
		{"SERVICES   fallback-1 http://profile.test http://profile.test", "services", "AWS_ENDPOINT_URL="},
		{"SERVICES   fallback-1 http://services.test http://profile.test", "services", "AWS_ENDPOINT_URL= AWS_ENDPOINT_URL_S3="},
		{"SERVICES   fallback-1 http://services.test http://all.test", "services", "AWS_ENDPOINT_URL=http://all.test AWS_ENDPOINT_URL_S3="},
		{"SERVICES   fallback-1   ", "services", "AWS_ENDPOINT_URL=http://all.test AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true"},
		{"ENV", "", keys + "AWS_USE_DUALSTACK_ENDPOINT=true AWS_S3_USE_ARN_REGION=true AWS_S3_DISABLE_MULTIREGION_ACCESS_POINTS=true " +
			"AWS_S3_DISABLE_EXPRESS_SESSION_AUTH=true AWS_ENABLE_ENDPOINT_DISCOVERY=true AWS_ACCOUNT_ID_ENDPOINT_MODE=disabled " +
			"AWS_DEFAULTS_MODE=mobile AWS_SDK_UA_APP_ID=app AWS_DISABLE_CLOCK_SKEW_CORRECTION=true AWS_AUTH_SCHEME_PREFERENCE=a,b " +
			"AWS_REQUEST_CHECKSUM_CALCULATION=WHEN_REQUIRED AWS_RESPONSE_CHECKSUM_VALIDATION=when_required"},
		{"refused", "", keys + "AWS_RETRY_MODE=eager"},
		{"refused", "", keys + "AWS_USE_FIPS_ENDPOINT=perhaps"},
		{"refused", "", keys + "AWS_CA_BUNDLE=token"},
	} {
		t.Run(c.want, func(t *testing.T) {
			env := append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "AWS_DEFAULT_REGION=fallback-1",
				"AWS_EC2_METADATA_SERVICE_ENDPOINT=" + server.URL, "AWS_ENDPOINT_URL_STS=" + server.URL,
				"AWS_ENDPOINT_URL_SSO=" + server.URL,
			}, strings.Fields(c.env)...)
			poison(t)
			var storage, tables aws.Config
			s, err := (&config{Profile: c.profile, MetadataEndpoint: server.URL}).signIn(t.Context(), host.New(home, env))
			if err == nil {
				storage, tables = s.service(s3.ServiceID, ""), s.service(dynamodb.ServiceID, "")
			}
			ours := outcome(t, storage, tables, err)
			sdk, err := loadAsProcess(t, home, env, c.profile)
			if theirs := outcome(t, sdk, sdk, err); ours != theirs || !strings.HasPrefix(ours, c.want) {
				t.Errorf("\n got: %s SDK: %s", ours, theirs)
			}
		})
	}
}

func loadAsProcess(t *testing.T, home string, env []string, profile string) (aws.Config, error) {
	t.Chdir(home)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // so that it is put back
			backendtest.OK(t, os.Unsetenv(name))
		}
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	// The SDK finds the home folder as the program starts.
	config, credentials := awsconfig.DefaultSharedConfigFiles, awsconfig.DefaultSharedCredentialsFiles
	defer func() {
		awsconfig.DefaultSharedConfigFiles, awsconfig.DefaultSharedCredentialsFiles = config, credentials
	}()
	awsconfig.DefaultSharedConfigFiles, awsconfig.DefaultSharedCredentialsFiles = []string{".aws/config"}, []string{".aws/credentials"}
	return awsconfig.LoadDefaultConfig(t.Context(), awsconfig.WithSharedConfigProfile(profile), awsconfig.WithLogger(logging.Nop{}))
}

func TestTwentyProjectsAtOnceEachSignWithTheirOwnProfile(t *testing.T) {
	poison(t)
	var mu sync.Mutex
	got, want := map[string]string{}, map[string]string{}
	record := func(way string) http.HandlerFunc {
		return func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			mu.Lock()
			defer mu.Unlock()
			got[r.URL.Path] = fmt.Sprint(way, " ", signer(r), " ", strings.Split(r.Header.Get("Authorization"), "/")[2])
		}
	}
	secure, proxy := httptest.NewTLSServer(record("direct")), httptest.NewServer(record("proxy"))
	defer secure.Close()
	defer proxy.Close()
	var projects sync.WaitGroup
	for i := range 20 {
		name := fmt.Sprint("p", i)
		project := servers.Config{Settings: servers.Texts("bucket", "b", "key", name, "use_path_style", "true")}
		project.Dir = backendtest.Folder(t, map[string]string{
			".aws/config": fmt.Sprintf("[profile %s]\nregion = region-%d\nca_bundle = ca.pem\n", name, i),
			"keys":        fmt.Sprintf("[%s]\naws_access_key_id = KEY%d\naws_secret_access_key = s\n", name, i),
			"ca.pem":      string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})),
		})
		way := "direct"
		project.Env = []string{"AWS_PROFILE=" + name, "AWS_SHARED_CREDENTIALS_FILE=keys", "AWS_ENDPOINT_URL=" + secure.URL}
		if i%2 == 1 {
			way, project.Env = "proxy", append(project.Env, "AWS_ENDPOINT_URL=http://s3.test", "http_proxy="+proxy.URL)
		}
		want["/b/"+name] = fmt.Sprintf("%s KEY%d region-%d", way, i, i)
		projects.Go(func() {
			t.Run(name, func(t *testing.T) {
				backendtest.OK(t, backendtest.Open(t, Kind(), project).Write(t.Context(), []byte("a")))
			})
		})
	}
	projects.Wait()
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAContainersTokenStaysOffTheNetwork(t *testing.T) {
	backendtest.Explains(t, checkContainerURL("http://192.0.2.1/keys"), "must use HTTPS")
	backendtest.OK(t, checkContainerURL("https://192.0.2.1/keys"))
}
