package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class WalletService {

	private final WalletMapper wallets;

	public WalletService(WalletMapper wallets) {
		this.wallets = wallets;
	}

	@DistributedLock(name = "wallet", key = "#walletId")
	@Transactional
	public void deposit(long walletId, int amount) {
		this.wallets.setBalance(walletId, this.wallets.balance(walletId) + amount);
	}

}
