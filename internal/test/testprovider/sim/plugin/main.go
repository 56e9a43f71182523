// Plugin serves sim or old, whichever it is named for, as an installed provider. The file SIM_WORLD holds the world as JSON.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"loam/internal/test/testprovider/sim"
)

func main() {
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	world := &sim.World{}
	described, err := os.ReadFile(os.Getenv("SIM_WORLD"))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(described, world); err != nil {
		return err
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "terraform-provider-old") {
		return tf5server.Serve(sim.OldSource, func() tfprotov5.ProviderServer { return sim.NewOld(world) })
	}
	return tf6server.Serve(sim.Source, func() tfprotov6.ProviderServer { return wordy{sim.New(world)} })
}

// wordy has a schema that is large enough to be cached.
type wordy struct {
	sim.Server
}

func (w wordy) GetProviderSchema(
	ctx context.Context, req *tfprotov6.GetProviderSchemaRequest,
) (*tfprotov6.GetProviderSchemaResponse, error) {
	reply, err := w.Server.GetProviderSchema(ctx, req)
	if err == nil {
		reply.Provider.Block.Description = strings.Repeat(" ", 1<<20)
	}
	return reply, err
}
