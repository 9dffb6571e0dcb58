package dev.distlock.internal.transaction;

import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.LeaseHook;
import org.mybatis.spring.SqlSessionHolder;

import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Empties the cache from which MyBatis answers a query that a transaction repeats. */
public final class MyBatisHook implements LeaseHook {

	@Override
	public void acquired(DefaultLease lease) {
		for (Object bound : TransactionSynchronizationManager.getResourceMap().values()) {
			if (bound instanceof SqlSessionHolder holder) {
				holder.getSqlSession().clearCache();
			}
		}
	}

}
