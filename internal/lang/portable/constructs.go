package portable

import "slices"

// constructs is the table. Where a tool's documents do not say that a later series takes something, it does not.
func constructs() []construct {
	return slices.Concat(fileConstructs(), blockConstructs(), expressionConstructs(), wiringConstructs(),
		backendConstructs(), testConstructs())
}

func fileConstructs() []construct {
	return []construct{
		{what: "a file in UTF-16", terraform: never, tofu: never, find: utf16Files,
			remedy: "Save it as UTF-8 without a byte order mark."},
		{what: "a JSON file with a byte order mark", terraform: never, tofu: never, find: markedJSONFiles,
			remedy: "Save it as UTF-8 without the mark."},
		{what: "the file %s", terraform: never, find: tofuFiles(false),
			outcome: "passes over this file, so it would destroy any resource, and skip any test, that only this file has",
			remedy:  `Rename it, with "tf" for "tofu".`},
		{what: "the file %s, which hides another", terraform: never, find: tofuFiles(true),
			outcome: `passes over this file, and reads the one that has "tf" for "tofu" in its name, which Loam does not`,
			remedy:  "Put what you want into that file, and delete this one."},
		{what: "the query file %s", tofu: never, find: queryFiles(true),
			outcome: "has no list blocks and no query command", remedy: "Import what the query finds, and delete the file."},
		{what: "the query file %s", tofu: never, find: queryFiles(false), mayPass: true,
			outcome: "has no query command, and passes over this file", remedy: "No plan depends on it."},
		{what: "the version constraint %s", terraform: never, tofu: never, find: unmetVersions,
			outcome: "does not meet it", remedy: "Widen the constraint if the module works with that release."},
	}
}

func blockConstructs() []construct {
	const triggers = "resource * */lifecycle/action_trigger"
	return []construct{
		{what: "a language block", terraform: never, tofu: 12, find: at("language"),
			remedy: "Use required_version in a terraform block, or keep this block alone in a .tofu file."},
		{what: "an experiments argument", terraform: never, tofu: never, find: at("terraform/experiments="),
			remedy: "Remove it: it is refused even where it is empty."},
		{what: "an encryption block", terraform: never, find: at("terraform/encryption"),
			remedy: "Decrypt the state: apply with the method unencrypted, and the present one as its fallback. Then remove the block."},
		{what: "encryption_context", tofu: 13, find: inRoot(at(kms + "encryption_context=")), remedy: changeKeys},
		{what: "%s in the key provider aws_kms", tofu: never, find: inRoot(arguments(kms, kmsOnlyInLoam)),
			remedy: "Remove it. A role belongs in assume_role, an endpoint in endpoints, and a file in shared_credentials_files."},
		{what: "%s", tofu: 13, find: inRoot(arguments(googleKMS, "additional_authenticated_data")), remedy: changeKeys},
		{what: "%s", tofu: 13, find: inRoot(arguments(openBao, "associated_data")), remedy: changeKeys},
		{what: "%s in the key provider gcp_kms", tofu: never, find: inRoot(arguments(googleKMS, "universe_domain")), remedy: changeKeys},
		{what: "%s in the key provider azure_vault", tofu: 13, find: inRoot(arguments(azureVault, "ado_service_connection_id")),
			remedy: "Sign in another way, as with oidc_token."},
		{what: "%s in the key provider azure_vault", tofu: 12,
			find:    inRoot(arguments(azureVault, "tenant_id subscription_id environment metadata_host")),
			outcome: "passes over it", remedy: "Set its ARM_ variable in its place."},
		{what: "an encryption method in ${ }", tofu: never, find: inRoot(where(isJSONTemplate, encryptionMethods()...)),
			remedy: `Write the reference alone, as in "method.aes_gcm.main".`},
		{what: "an underscore in a provider's namespace", terraform: 16, tofu: never, find: underscoredNamespaces,
			remedy: "Publish or mirror the provider under a namespace without one."},
		{what: "for_each in a provider block", terraform: never, find: at("provider */for_each="),
			remedy: "Write one provider block with its own alias for each key."},

		{what: "const in a variable", tofu: 12, find: at("variable */const="), remedy: "Remove the argument."},
		{what: "type in an output", tofu: never, find: at("output */type="),
			remedy: "Remove it, and convert the value with functions such as tostring and tolist."},
		{what: "an empty deprecated", tofu: never, find: where(isBlank, "variable */deprecated=", "output */deprecated="),
			remedy: "Give a message, or remove the argument."},
		{what: "a deprecated output of the root module", terraform: never, find: inRoot(at("output */deprecated=")),
			remedy: "Remove the argument."},
		{what: "an attribute in depends_on", terraform: never, tofu: never, find: attributeDependencies,
			remedy: "Name the whole object."},

		{what: "lifecycle.enabled", terraform: never,
			find: at("resource * */lifecycle/enabled=", "data * */lifecycle/enabled=", "ephemeral * */lifecycle/enabled=",
				"module */lifecycle/enabled="),
			remedy: "Write count = CONDITION ? 1 : 0, add [0] to the references, and add a moved block for a module."},
		{what: "a lifecycle block in a check's data source", terraform: never, tofu: never, find: at("check */data * */lifecycle"),
			remedy: "Make its conditions assert blocks of the check."},
		{what: "an empty lifecycle block in a module block", terraform: never, find: where(isEmptyCallLifecycle, "module */lifecycle"),
			remedy: "Remove it."},
		{what: "prevent_destroy in a module block", terraform: never, tofu: never, find: at("module */lifecycle/prevent_destroy="),
			remedy: "Set prevent_destroy on each of the module's resources that needs it, and remove this lifecycle block."},
		{what: "an expression in prevent_destroy", terraform: never, tofu: 12,
			find: where(isComputed, "resource * */lifecycle/prevent_destroy="), remedy: "Write true or false."},
		{what: "lifecycle.destroy in a resource", terraform: 16, tofu: 12, find: at("resource * */lifecycle/destroy="),
			remedy: "Remove it. To keep the object when its block goes, write a removed block with destroy = false then."},
		{what: "an expression in ignore_changes", terraform: never, tofu: never,
			find:   where(isNeitherAllNorList, "resource * */lifecycle/ignore_changes="),
			remedy: "Write the list out, as in ignore_changes = [tags, ami]."},
		{what: "store in a terraform_data's ignore_changes", terraform: 16, tofu: never,
			find:   where(listsStore, "resource terraform_data */lifecycle/ignore_changes="),
			remedy: "Remove it."},
		{what: "a store block in terraform_data", terraform: 16, tofu: never,
			find:   at("resource terraform_data */store", "resource terraform_data */dynamic store"),
			remedy: "Use input and output, and triggers_replace for replace. They take no ephemeral value."},

		{what: "an action block", tofu: never, find: at("action * *"), remedy: "Use a provisioner of a terraform_data resource."},
		{what: "an action_trigger block", tofu: never, find: at(triggers), remedy: "Use a provisioner."},
		{what: "on_failure in an action_trigger", terraform: 16, find: at(triggers + "/on_failure="),
			remedy: "Remove it. A failed action then ends the apply."},
		{what: "the event %s", terraform: 16, find: keywords(triggers+"/events=", "before_destroy", "after_destroy"),
			remedy: "Use a provisioner with when = destroy."},
		{what: "caller in an action", terraform: 16, find: inside("action * *", references("caller")),
			remedy: "Name the resource itself, with one action for each resource that triggers it."},

		{what: "for_each in a moved block", terraform: never, tofu: never, find: at("moved/for_each="),
			remedy: "Write one moved block for each key, or delete the block once every state has been applied."},
		{what: "an address in a moved or import block that starts with %s", tofu: never,
			find:   prefixedAddresses("moved/from=", "moved/to=", "import/to="),
			remedy: `Leave out "resource.". Delete a block that moves an ephemeral resource, since no state has one.`},
		{what: "an address in a removed block that starts with %s", terraform: never, tofu: never, find: prefixedAddresses("removed/from="),
			remedy: `Leave out "resource.".`},
		{what: "a connection block in a removed block", tofu: never, find: at("removed/connection"),
			remedy: "Move it into each provisioner."},
		{what: "a removed block in an override file", tofu: never, find: where(isInOverride, "removed"),
			remedy: "It has no effect there. Delete it, or move it to another file."},
		{what: "an import block in a called module", terraform: 16, find: inCalled(at("import")),
			outcome: "passes over it in silence, and would create a second object", remedy: moveImport},
		{what: "an import block in a called module", tofu: never, find: inCalled(at("import")), remedy: moveImport},
		{what: "a computed key in an import's address", terraform: never, find: computedImportKeys,
			remedy: "Write the key out, or compute it in for_each and use only each.key and each.value here."},
		{what: "identity in an import block", tofu: 12, find: at("import/identity="), remedy: useID},
		{what: "an import of terraform_data by identity", terraform: never, tofu: never, find: builtinIdentities, remedy: useID},
	}
}

const (
	moveImport = "Move it to the root module and start its address with the module's, or delete it once every state has been applied."
	useID      = "Give id, or delete the block once it has been applied."
	changeKeys = "Change to a key provider without it, with this one as the fallback, and apply before you remove this one."

	kms           = "terraform/encryption/key_provider aws_kms */"
	googleKMS     = "terraform/encryption/key_provider gcp_kms */"
	azureVault    = "terraform/encryption/key_provider azure_vault */"
	openBao       = "terraform/encryption/key_provider openbao */"
	flatRole      = "role_arn session_name external_id assume_role_duration_seconds assume_role_policy " + flatRoleLists
	flatRoleLists = "assume_role_policy_arns assume_role_tags assume_role_transitive_tag_keys"
	kmsOnlyInLoam = flatRole + " endpoint dynamodb_endpoint iam_endpoint sts_endpoint force_path_style use_path_style " +
		"skip_region_validation shared_credentials_file"
)

func encryptionMethods() (paths []string) {
	const readers = "remote_state_data_sources/"
	for _, user := range []string{"state", "plan", readers + "default", readers + "remote_state_data_source *"} {
		paths = append(paths, "terraform/encryption/"+user+"/method=", "terraform/encryption/"+user+"/fallback/method=")
	}
	return paths
}

func expressionConstructs() []construct {
	const function, swallowed = "the function %s", "has no such function: it refuses the call, or inside try or can gives another result"
	return []construct{
		{what: function, terraform: never, find: calls("base64gunzip"), outcome: swallowed, remedy: "Pass the text uncompressed."},
		{what: function, terraform: never, find: calls("cidrcontains"), outcome: swallowed,
			remedy: "Give both addresses the outer prefix's length, and compare their cidrhost(PREFIX, 0)."},
		{what: function, terraform: never, find: calls("urldecode"), outcome: swallowed,
			remedy: "Use replace for the escapes that can occur."},
		{what: function, tofu: 13, find: calls("convert"), outcome: swallowed,
			remedy: "Use functions such as tostring and tolist, or a module's variable of that type."},
		{what: function, terraform: never, tofu: 13, find: calls("assume*"), outcome: swallowed,
			remedy: "Write its first argument in its place."},
		{what: "a function of an aliased provider", terraform: never, find: calls("provider::*::*::*"),
			remedy: "Leave out the alias, as in provider::NAME::FUNCTION."},
		{what: "the function %s of a provider that is not declared", terraform: never, tofu: never, find: undeclaredBuiltinCalls,
			remedy: `Add terraform = { source = "terraform.io/builtin/terraform" } to this module's required_providers.`},
		{what: "a provider's function in that provider's configuration", tofu: never, find: callsOfOwnProvider,
			remedy: "Compute the value with built-in functions."},
		{what: "a provider's function in an import block", tofu: 12, find: inside("import/id=", calls("provider::*")),
			remedy: "Compute the id in a local."},
		{what: "a provider's function in a template", tofu: never, find: inTemplates(calls("provider::*")),
			remedy: "Call it outside, and pass the result to the template as a variable."},
		{what: "%s in a template", terraform: never, find: inTemplates(calls("templatefile", "templatestring")),
			remedy: "Render the inner template outside, and pass the result as a variable."},
		{what: "a template for templatestring that is no reference", terraform: never, find: callsWith("templatestring", hasInlineTemplate),
			remedy: "Put the template in a local, and name that here."},
		{what: "null as the value for contains", terraform: 16, tofu: 13, find: callsWith("contains", seeksNull),
			remedy: "Write anytrue([for v in LIST : v == null])."},
		{what: "a fraction for signum", terraform: never, tofu: never, find: callsWith("signum", hasFraction),
			remedy: "Compare the number with 0."},
		{what: "more than 32 new bits for cidrsubnets", terraform: never, tofu: 13, find: callsWith("cidrsubnets", addsManyBits),
			remedy: "Divide the prefix in two steps."},
		{what: "a list of mappings for << in YAML", terraform: never, tofu: 12, find: callsWith("yamldecode", mergesSeveral),
			remedy: "Give << one mapping, or join the results with merge."},
		{what: "tofu.%s", terraform: never, find: tofuSymbols, remedy: `Write "terraform" for "tofu".`},
	}
}

func wiringConstructs() []construct {
	return []construct{
		{what: "a key of a provider configuration", terraform: never, find: providerKeys,
			remedy: "Name a provider block without for_each, and write this block once for each."},
		{what: "a module's source or version that reads %s", terraform: never, find: variableSources, perCall: true,
			remedy: makeConstant},
		{what: "a const variable that is given %s", terraform: never, find: variableConstants, perCall: true, remedy: makeConstant},
		{what: "passing %s, which this module does not configure", terraform: never, tofu: never, find: unconfiguredPasses, perCall: true,
			remedy: "Have this module's caller pass it in providers. In the root module, add a provider block."},
		{what: "a module from an OCI registry", terraform: never, find: ociSources, perCall: true,
			remedy: "Publish the module in a module registry, a repository or an archive, and name that."},
		{what: "a local source outside its package", terraform: never, tofu: never, find: escapingSources, perCall: true,
			remedy: "Download the package that holds both folders, and name the module's folder after //."},
		{what: "a cycle through the whole of module.%s", terraform: never, tofu: never, find: narrowedLinks(skipsWholeModule),
			outcome: "waits for the whole module where the key is computed, and so refuses this as a cycle",
			remedy:  "Use a literal key, or move the value out of the module."},
		{what: "a cycle through the validation of var.%s", terraform: never, tofu: never, find: narrowedLinks(skipsValidation),
			remedy: "Let only one of the variables check the other."},
		{what: "the provider %s, which is also named without a host", terraform: never, tofu: never, find: inRoot(splitProviders),
			outcome: "takes them for two providers: it refuses to pass one as the other, and else leaves one without its configuration",
			remedy:  "Leave out the host."},
		{what: "%s, which the root module does not configure", terraform: never, tofu: never, find: unsuppliedAliases, mayPass: true,
			outcome: "refuses this, unless the module is only ever called from another", remedy: "Add a provider block with that alias."},
		{what: "a provisioner that reads all of %s", terraform: never, tofu: never, find: provisionerCycles,
			outcome: "refuses this as a cycle, where there are two or more instances",
			remedy:  "Use self, or the expression that count or for_each is given."},
		{what: "a trigger that names no attribute of %s", terraform: never, tofu: never, find: deadTriggers, perCall: true,
			except: Target{openTofu, 11}, remedy: "Name an attribute that it has, or the resource as a whole."},
		{what: "instances that depend on %s", terraform: never, tofu: never, find: unknownExpansions, perCall: true, mayPass: true,
			outcome: "refuses this while that value is unknown, as an attribute is before its object is created or replaced",
			remedy: `If "loam plan -deny=defer" passes, the value is known today. ` +
				"To be safe for good, take the keys from the configuration, and use what is computed only in values."},
	}
}

const makeConstant = "Use only literals, path, and variables that have const = true, directly or through locals."

func backendConstructs() []construct {
	const argument, remove = "the backend argument %s", "Remove it, or use the tool's own setting for the purpose."
	const moves = "Move the state to where the backend looks without it, and then remove it."
	return []construct{
		{what: "an expression in a backend block", terraform: never, find: inRoot(computedBackendArguments),
			outcome: "refuses variables and functions here, and in JSON takes ${ } as plain text, which names another state",
			remedy:  "Write the value out, or leave the argument out and give it to init with -backend-config."},
		{what: "the backend oci", tofu: never, find: inRoot(at("terraform/backend oci")), remedy: "Move the state to another backend."},
		{what: "a cloud or remote block without a hostname", tofu: never, mayPass: true,
			find:    inRoot(where(lacksHostname, "terraform/cloud", "terraform/backend remote")),
			outcome: "has no default for it", remedy: "Set hostname, unless TF_CLOUD_HOSTNAME or -backend-config gives it."},
		{what: "tags with values in a cloud block", tofu: never, find: inRoot(where(isObject, "terraform/cloud/workspaces/tags=")),
			remedy: "Give the workspaces tags without values, and list those."},
		{what: `a terraform_remote_state of the backend "cloud" without a workspace`, terraform: never, tofu: never,
			find: cloudStatesWithoutWorkspace, remedy: `Write backend = "remote".`},
		{what: argument, terraform: never, tofu: never, find: backendArguments("azurerm", "blob_endpoint"), remedy: moves},
		{what: argument, terraform: never, find: backendArguments("azurerm", "timeout_seconds"), remedy: remove},
		{what: argument, tofu: never, find: backendArguments("azurerm", "lookup_blob_endpoint"), remedy: remove},
		{what: argument, tofu: never, find: backendArguments("azurerm", "ado_pipeline_service_connection_id"),
			remedy: "From 1.12 on, its name is ado_service_connection_id."},
		{what: argument, terraform: never, tofu: 12, find: backendArguments("azurerm", "ado_service_connection_id"),
			remedy: "In Terraform, its name is ado_pipeline_service_connection_id."},
		{what: argument, terraform: never, tofu: 12, find: backendArguments("azurerm", "customer_provided_key encryption_scope"),
			remedy: "Move the state to a blob that is written without it, and then remove it."},
		{what: argument, terraform: never, find: backendArguments("gcs", "universe_domain"), remedy: moves},
		{what: argument, terraform: never, find: backendArguments("http", "headers"),
			remedy: "Sign in with username and password, or with a client certificate."},
		{what: argument, terraform: never, find: backendArguments("pg", "table_name index_name"), remedy: moves},
		{what: argument, terraform: never, find: backendArguments("s3", "state_tags lock_tags"), remedy: remove},
		{what: argument, terraform: never, find: backendArguments("s3", flatRole), remedy: "Move it into assume_role = { … }."},
		{what: argument, tofu: never, find: backendArguments("s3", "assume_role.source_identity"),
			outcome: "passes over it in silence, and assumes the role without it", remedy: "Remove it, if the role's policy allows that."},
	}
}

func testConstructs() []construct {
	return []construct{
		{what: "for_each on a test's provider", terraform: never, find: inTests("provider */for_each=", "mock_provider */for_each="),
			remedy: "Write one block with its own alias for each key."},
		{what: "state_key in a test", tofu: never, find: inTests("run */state_key="),
			remedy: "Remove it. Runs share a state only if they have the same module."},
		{what: "parallel runs", tofu: never, find: inTests("test", "run */parallel="), remedy: "Remove this. The runs then take turns."},
		{what: "a variable block in a test", tofu: never, find: inTests("variable *"), remedy: "Set the value in a variables block."},
		{what: "source in a mock_provider", tofu: never, find: inTests("mock_provider */source="),
			remedy: "Copy the mock files' blocks into this one."},
		{what: "override_during", tofu: never, find: inTests(overrideTimes()...), remedy: "Remove it."},
		{what: "an override of one resource instance", tofu: 12, find: keyedOverrides(false), remedy: "Leave out the keys."},
		{what: "[*] in an override's target", terraform: never, tofu: 12, find: wildOverrides,
			remedy: "Leave it out, or name each instance."},
		{what: "an override of one module instance", tofu: never, find: keyedOverrides(true), remedy: "Leave out the keys."},
		{what: "a reference in a mock's or override's values", terraform: never, tofu: never, find: mockReferences,
			remedy: "Write the value out."},
		{what: "a function in a mock's or override's values", tofu: never, find: mockCalls, remedy: "Write the value out."},
		{what: "var.%s, which the test file itself sets", tofu: never, find: ownTestVariables,
			remedy: "Write the value out here, or give it in a variables file."},
		{what: "an earlier run's output outside a run's variables", tofu: never, find: misplacedRunReferences,
			remedy: "Set a variable from it in the run's variables block, and read that."},
	}
}

func overrideTimes() (paths []string) {
	for _, block := range []string{
		"override_resource", "override_data", "override_module", "run */override_resource", "run */override_data", "run */override_module",
		"mock_provider *", "mock_provider */mock_resource *", "mock_provider */mock_data *",
		"mock_provider */override_resource", "mock_provider */override_data",
	} {
		paths = append(paths, block+"/override_during=")
	}
	return paths
}
