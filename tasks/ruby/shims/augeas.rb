# frozen_string_literal: true

# Stands in for the gem ruby-augeas, a C extension, by calling the host's libaugeas through Fiddle.
require_relative "orch_shims/real_gem"
require_relative "orch_shims/augeas" unless OrchShims.require_real_gem("augeas")
