module Orch
  # Makes a hash of facts or variables tell orch when code asks it for what orch may not know.
  module Watched
    BY_FIRST_KEY = %i[[] fetch dig key? has_key? include? member? assoc].freeze
    BY_ALL_KEYS = %i[values_at fetch_values slice].freeze
    LISTING = %i[
      each each_pair each_key each_value keys values to_a select filter reject merge dup clone
      transform_keys transform_values any? to_json to_s inspect
    ].freeze

    # `guessed` are keys whose values are guesses. The block gets a key, or nil for all of them.
    def self.watch(hash, guessed = [], &tell)
      BY_FIRST_KEY.each { |name| tell_before(hash, name, guessed, tell) { |keys| keys.first(1) } }
      BY_ALL_KEYS.each { |name| tell_before(hash, name, guessed, tell) { |keys| keys } }
      LISTING.each { |name| tell_before(hash, name, guessed, tell) { [nil] } }
      hash
    end

    # A copy that tells nothing, for orch's own use.
    def self.plain(hash)
      {}.replace(hash)
    end

    def self.tell_before(hash, name, guessed, tell)
      has_key = Hash.instance_method(:key?).bind(hash)
      hash.define_singleton_method(name) do |*arguments, &block|
        yield(arguments).each do |key|
          tell.call(key) if key.nil? || (key.is_a?(String) && (guessed.include?(key) || !has_key.call(key)))
        end
        super(*arguments, &block)
      end
    end
  end
end
