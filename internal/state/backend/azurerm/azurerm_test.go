package azurerm

import (
	"testing"

	"loam/internal/test/backendtest"
	"loam/internal/test/backendtest/servers"
)

func TestContract(t *testing.T) {
	backendtest.Run(t, backendtest.Subject{New: backendtest.Fresh(Kind(), servers.Azure(t)), Conditional: true, Heals: true})
}
