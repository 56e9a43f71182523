package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/hashicorp/go-hclog"

	"loam/internal/addr"
	"loam/internal/host"
)

// newLogger follows TF_LOG, TF_LOG_CORE, TF_LOG_PROVIDER and TF_LOG_PATH. Without them it is off.
func newLogger(h host.Host, stderr io.Writer, mask *addr.Mask) hclog.Logger {
	options := &hclog.LoggerOptions{
		Level:             logLevel(h, "TF_LOG_CORE"),
		Output:            stderr,
		JSONFormat:        strings.EqualFold(h.Getenv("TF_LOG"), "json"),
		IndependentLevels: true,
	}
	if path := h.Getenv("TF_LOG_PATH"); path != "" && min(options.Level, logLevel(h, "TF_LOG_PROVIDER")) != hclog.Off {
		if file, err := os.OpenFile(h.Path(path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			fmt.Fprintf(stderr, "TF_LOG_PATH cannot be used, so the log goes here: %s\n", err)
		} else {
			options.Output = file
		}
	}
	options.Output = maskedLog{options.Output, mask}
	return hclog.New(options)
}

// maskedLog hides secret keys. The logger writes each entry in one piece.
type maskedLog struct {
	out  io.Writer
	mask *addr.Mask
}

func (l maskedLog) Write(entry []byte) (int, error) {
	_, err := io.WriteString(l.out, l.mask.Text(string(entry)))
	return len(entry), err
}

// providerLogger is the log of provider processes, which has a level of its own.
func providerLogger(h host.Host, core hclog.Logger) hclog.Logger {
	log := core.Named("provider")
	log.SetLevel(logLevel(h, "TF_LOG_PROVIDER"))
	return log
}

// logLevel reads one of the narrower variables, or else TF_LOG. A word that names no level means all of them.
func logLevel(h host.Host, variable string) hclog.Level {
	return cmp.Or(hclog.LevelFromString(cmp.Or(h.Getenv(variable), h.Getenv("TF_LOG"), "off")), hclog.Trace)
}
