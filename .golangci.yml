version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - forbidigo
    - lll
    - misspell
    - unconvert
    - usetesting
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(os\.(Getenv|LookupEnv|Environ|ExpandEnv|Setenv|Unsetenv|Getwd|Chdir|User\w+Dir)|filepath\.Abs|exec\.(Command\w*|LookPath)|http\.(ProxyFromEnvironment|Default(Client|Transport))|host\.OfProcess)$
          msg: the folder and the environment are the project's; use its host.Host
    lll:
      line-length: 140
      tab-width: 4
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    presets:
      - std-error-handling
    rules:
      # These are the process's own business.
      - linters: [forbidigo]
        path: _test\.go$|^(workers/)?cmd/|^providers/|^(workers/)?internal/(test|host)/|/cli/main\.go$|/timing/trace\.go$|/settings/process\.go$|/plugin/(process\w*\.go$|wire/generate/)
      # go-json-experiment/json defines this option; staticcheck knows only those of encoding/json.
      - linters: [staticcheck]
        text: "SA5008: invalid appearance of unknown `embed` tag option"
formatters:
  enable:
    - gofmt
run:
  allow-parallel-runners: true
