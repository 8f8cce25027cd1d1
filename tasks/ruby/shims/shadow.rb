# frozen_string_literal: true

# Stands in for the gem ruby-shadow, a C extension. Without it Puppet's user provider would pass
# over passwords and their ages in silence.
require_relative "orch_shims/real_gem"
require_relative "orch_shims/shadow" unless OrchShims.require_real_gem("shadow")
