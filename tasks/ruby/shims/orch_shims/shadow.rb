# frozen_string_literal: true

require_relative "native"

module Shadow
  IMPLEMENTATION = "SHADOW"

  # Reads entries through the C library, so that every source in nsswitch.conf counts.
  module Passwd
    Entry = Struct.new(
      :sp_namp, :sp_pwdp, :sp_lstchg, :sp_min, :sp_max, :sp_warn, :sp_inact, :pw_change,
      :sp_expire, :sp_flag, :sp_loginclass
    )
    LIBC = OrchShims::Native.new(
      Fiddle::Handle::DEFAULT, { getspnam: "pp", getspent: "p", setspent: "v", endspent: "v" }
    )
    private_constant :LIBC

    class << self
      def getspnam(name)
        entry(LIBC.call(:getspnam, name.to_str))
      end
      alias from_user_name getspnam

      def getspent
        entry(LIBC.call(:getspent))
      end

      def setspent
        LIBC.call(:setspent)
      end

      def endspent
        LIBC.call(:endspent)
      end

      private

      # A `struct spwd` is two strings and seven longs.
      def entry(pointer)
        return if pointer.null?

        name, password, *ages, expiry, flag = pointer[0, 9 * Fiddle::SIZEOF_LONG].unpack("J2l!7")
        texts = [name, password].map { |address| OrchShims::Native.text(Fiddle::Pointer.new(address)) }
        Entry.new(*texts, *ages, nil, expiry, flag, nil)
      end
    end
  end
end
