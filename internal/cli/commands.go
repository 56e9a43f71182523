package cli

import "slices"

// commands lists every command.
func commands() commandList {
	return slices.Concat(metadataCommands(), stateCommands(), workspaceCommands(), []command{
		// Working with a configuration.
		fmtCommand(),
		applyCommand(),
		consoleCommand(),
		destroyCommand(),
		driftCommand(),
		planCommand(),
		queryCommand(),
		rootsCommand(),
		testCommand(),
		validateCommand(),

		// Modules and providers.
		getCommand(),
		initCommand(),
		loginCommand(),
		logoutCommand(),
		modulesCommand(),
		providersCommand(),
		providersLockCommand(),
		providersMirrorCommand(),

		// Reading plans and states.
		graphCommand(),
		historyCommand(),
		outputCommand(),
		providersSchemaCommand(),
		showCommand(),
		whyCommand(),

		// Changing the state.
		forceUnlockCommand(),
		importCommand(),
		refreshCommand(),
		taintCommand(),
		untaintCommand(),

		// Loam itself.
		completionCommand(),
		versionCommand(),
	})
}
