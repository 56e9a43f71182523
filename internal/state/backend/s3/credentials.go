package s3

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/logincreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/signin"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
)

// credentials picks the first source that is configured, in the SDK's order. A source that then fails is never passed over.
func (s *session) credentials() (aws.CredentialsProvider, error) {
	switch keys := s.env.keys(); {
	case s.AccessKey != "":
		return credentials.NewStaticCredentialsProvider(s.AccessKey, s.SecretKey, s.Token), nil
	case s.Profile != "": // unlike AWS_PROFILE, it wins over the variables
		return s.ofProfile(&s.profile)
	case keys.HasKeys():
		return credentials.StaticCredentialsProvider{Value: keys}, nil
	case s.env.WebTokenFile != "":
		return s.ofWebIdentity(s.env.WebTokenFile, s.env.Role, s.env.RoleSession)
	}
	return s.ofProfile(&s.profile)
}

func (s *session) ofProfile(p *awsconfig.SharedConfig) (source aws.CredentialsProvider, err error) {
	switch {
	case p.Source != nil:
		source, err = s.ofProfile(p.Source)
	case p.Credentials.HasKeys():
		source = credentials.StaticCredentialsProvider{Value: p.Credentials}
	case p.CredentialSource != "":
		source, err = s.ofNamedSource(p.CredentialSource)
	case p.WebIdentityTokenFile != "":
		return s.ofWebIdentity(p.WebIdentityTokenFile, p.RoleARN, p.RoleSessionName)
	case p.SSOSessionName+p.SSORegion+p.SSOStartURL+p.SSOAccountID+p.SSORoleName != "":
		source, err = s.ofSSO(p)
	case p.LoginSession != "":
		source, err = s.ofLogin(p.LoginSession)
	case p.CredentialProcess != "":
		source = s.ofProgram(p.CredentialProcess)
	case s.env.ContainerPath+s.env.ContainerURL != "":
		source, err = s.ofContainer()
	default:
		source = s.ofInstance()
	}
	if err != nil || p.RoleARN == "" {
		return source, err
	}
	return s.ofRole(p, source)
}

func (s *session) ofNamedSource(name string) (aws.CredentialsProvider, error) {
	switch name {
	case "Environment":
		return credentials.StaticCredentialsProvider{Value: s.env.keys()}, nil
	case "EcsContainer":
		return s.ofContainer()
	case "Ec2InstanceMetadata":
		return s.ofInstance(), nil
	}
	return nil, errors.New("a profile's credential_source must be Environment, EcsContainer or Ec2InstanceMetadata")
}

func (s *session) ofRole(p *awsconfig.SharedConfig, source aws.CredentialsProvider) (aws.CredentialsProvider, error) {
	if p.MFASerial != "" {
		return nil, fmt.Errorf("the profile %q has mfa_serial, and Loam does not ask for a code. "+
			"Get the keys with \"aws configure export-credentials\", or through a credential_process", p.Profile)
	}
	return stscreds.NewAssumeRoleProvider(s.sts(aws.NewCredentialsCache(source)), p.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.ExternalID = p.RoleSessionName, optional(p.ExternalID)
		if length := aws.ToDuration(p.RoleDurationSeconds); length/time.Minute > 15 { // the SDK's default, and the least
			o.Duration = length
		}
	}), nil
}

func (s *session) ofWebIdentity(tokenFile, role, name string) (aws.CredentialsProvider, error) {
	if role == "" {
		return nil, errors.New("a web identity token needs a role: set AWS_ROLE_ARN, or role_arn in the profile")
	}
	token := stscreds.IdentityTokenFile(s.host.Path(tokenFile))
	return stscreds.NewWebIdentityRoleProvider(s.sts(nil), role, token, func(o *stscreds.WebIdentityRoleOptions) {
		o.RoleSessionName = name
	}), nil
}

// ofSSO uses the token that "aws sso login" left, under the SHA-1 of the session's name or else of the start URL.
func (s *session) ofSSO(p *awsconfig.SharedConfig) (aws.CredentialsProvider, error) {
	login := cmp.Or(p.SSOSession, &awsconfig.SSOSession{Name: p.SSOStartURL, SSORegion: p.SSORegion, SSOStartURL: p.SSOStartURL})
	switch {
	case login.SSORegion == "" || login.SSOStartURL == "" || p.SSOAccountID == "" || p.SSORoleName == "":
		return nil, fmt.Errorf("to use SSO, the profile %q needs sso_account_id and sso_role_name, "+
			"and it or its sso-session needs sso_region and sso_start_url", p.Profile)
	case cmp.Or(p.SSORegion, login.SSORegion) != login.SSORegion || cmp.Or(p.SSOStartURL, login.SSOStartURL) != login.SSOStartURL:
		return nil, fmt.Errorf("the profile %q and its sso-session differ in sso_region or sso_start_url", p.Profile)
	}
	portal, tokens := s.service(sso.ServiceID, s.Endpoints.SSO), s.service(ssooidc.ServiceID, "")
	portal.Region, tokens.Region = login.SSORegion, login.SSORegion
	return ssocreds.New(sso.NewFromConfig(portal), p.SSOAccountID, p.SSORoleName, login.SSOStartURL, func(o *ssocreds.Options) {
		o.CachedTokenFilepath = s.inHome("sso", "cache", fmt.Sprintf("%x.json", sha1.Sum([]byte(login.Name))))
		if p.SSOSession != nil {
			o.SSOTokenProvider = ssocreds.NewSSOTokenProvider(ssooidc.NewFromConfig(tokens), o.CachedTokenFilepath)
		}
	}), nil
}

// ofLogin uses the token that "aws login" left.
func (s *session) ofLogin(name string) (aws.CredentialsProvider, error) {
	path, err := logincreds.StandardCachedTokenFilepath(name, cmp.Or(s.host.Path(s.env.LoginCache), s.inHome("login", "cache")))
	if err != nil {
		return nil, err
	}
	return logincreds.New(signin.NewFromConfig(s.service(signin.ServiceID, "")), path, func(o *logincreds.Options) {
		o.RestrictPermissions = s.chosen.filePermissions != aws.RestrictFilePermissionsUnrestricted
	}), nil
}

func (s *session) ofProgram(command string) aws.CredentialsProvider {
	shell, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd.exe", "/C"
	}
	return processcreds.NewProviderCommand(processcreds.NewCommandBuilderFunc(func(ctx context.Context) (*exec.Cmd, error) {
		cmd := s.host.Command(ctx, shell, flag, command)
		cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr // it may ask the user for a code
		return cmd, nil
	}))
}
